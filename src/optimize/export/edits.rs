//! Applies accepted optimizations to the source of an export.

use std::collections::BTreeSet;
use std::path::Path;

use crate::formats::model::writer::GltfDocument;
use crate::formats::{Diagnostic, Loader, find_closest_match};
use crate::optimize::Optimization;
use crate::scene::{AlphaMode, Scene};

/// The values of [`Optimization::kind`] that a glTF file can hold.
const EXPORTABLE_REMEDIES: [&str; 5] = ["trim", "opaque", "cut-alpha", "remove", "drop-lamp"];

/// Checks that a glTF file can hold `optimization`.
///
/// # Errors
///
/// The error says why it cannot.
pub fn check_exportable(optimization: &Optimization) -> Result<(), Diagnostic> {
    check_remedy(optimization.kind())
}

/// `remedy` is a value of [`Optimization::kind`], or a user's input.
pub(crate) fn check_remedy(remedy: &str) -> Result<(), Diagnostic> {
    let cause = match remedy {
        _ if EXPORTABLE_REMEDIES.contains(&remedy) => return Ok(()),
        "no-shadow" => "glTF has no shadow flag; disable the object's shadows in the engine".into(),
        "matte" => "it applies only to a World surface".into(),
        "depth" | "cutoff" => "it is a render setting, and not part of the model".into(),
        "fog" => "it applies only to a maze".into(),
        "split-thin" | "merge-instances" => "split or merge the meshes in the modeling tool".into(),
        _ => match find_closest_match(remedy, EXPORTABLE_REMEDIES) {
            Some(suggestion) => format!("did you mean \"{suggestion}\"?"),
            None => format!("expected one of {}", EXPORTABLE_REMEDIES.join(", ")),
        },
    };
    Err(Diagnostic::error(format!("the remedy \"{remedy}\" cannot be exported")).with_hint(cause))
}

/// The indices of `optimizations` refer to `scene`.
pub(super) fn edit_document(
    document: &mut GltfDocument,
    file: &Path,
    scene: &Scene,
    optimizations: &[Optimization],
) -> Result<(), Diagnostic> {
    if optimizations.is_empty() {
        return Ok(());
    }
    let sources = document.build_source_map(&mut Loader::default(), file)?;
    let find_material = |index: usize| {
        find_target(
            "material",
            get_material_name(scene, index),
            sources.materials.get(index).into_iter().flatten().cloned(),
        )
    };
    let mut removed_nodes = BTreeSet::new();
    for optimization in optimizations {
        match optimization {
            &Optimization::MakeOpaque { material } => {
                document.set_alpha_mode(find_material(material)?, AlphaMode::Opaque)
            }
            &Optimization::UseAlphaMask { material } => {
                document.set_alpha_mode(find_material(material)?, AlphaMode::Mask(0.5))
            }
            Optimization::RemoveObjects { objects } => {
                for &index in objects {
                    removed_nodes.extend(find_target(
                        "object",
                        get_object_name(scene, index),
                        sources.objects.get(index).cloned(),
                    )?);
                }
            }
            &Optimization::RemoveLight { light_index } => {
                document.remove_light(find_target(
                    "light",
                    get_light_name(scene, light_index),
                    sources.lights.get(light_index).cloned(),
                )?);
            }
            _ => {}
        }
    }
    document.remove_node_meshes(&removed_nodes);
    Ok(())
}

/// `model` is `scene` as its file defines it: an OBJ, PLY or STL model, which has no lights.
pub(super) fn edit_model(
    model: &mut Scene,
    scene: &Scene,
    optimizations: &[Optimization],
) -> Result<(), Diagnostic> {
    for optimization in optimizations {
        let check_target = |kind, get_name: fn(&Scene, usize) -> Option<&str>, index| {
            find_target(kind, get_name(scene, index), get_name(model, index).map(|name| ((), name.into())))
        };
        match optimization {
            &(Optimization::MakeOpaque { material } | Optimization::UseAlphaMask { material }) => {
                check_target("material", get_material_name, material)?
            }
            Optimization::RemoveObjects { objects } => {
                objects.iter().try_for_each(|&index| check_target("object", get_object_name, index))?
            }
            &Optimization::RemoveLight { light_index } => check_target("light", get_light_name, light_index)?,
            _ => continue,
        }
        optimization.edit_scene(model);
    }
    Ok(())
}

/// Returns the candidate that has `name`. There is none if the automatic setup added the target, or if the file has
/// changed since it was opened.
fn find_target<T>(
    kind: &str,
    name: Option<&str>,
    candidates: impl IntoIterator<Item = (T, String)>,
) -> Result<T, Diagnostic> {
    let name =
        name.ok_or_else(|| Diagnostic::error(format!("an optimization's {kind} index is out of range")))?;
    let target = candidates.into_iter().find(|(_, candidate_name)| candidate_name == name);
    target
        .map(|(target, _)| target)
        .ok_or_else(|| Diagnostic::error(format!("the file does not define the {kind} \"{name}\"")))
}

fn get_material_name(scene: &Scene, index: usize) -> Option<&str> {
    Some(&scene.materials.get(index)?.name)
}

fn get_object_name(scene: &Scene, index: usize) -> Option<&str> {
    Some(&scene.objects.get(index)?.name)
}

fn get_light_name(scene: &Scene, index: usize) -> Option<&str> {
    Some(&scene.lamps.get(index)?.name)
}
