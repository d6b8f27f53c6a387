//! The values of `--accept`, which name advice as `rayscope cost` does.

use crate::cost::{Row, SHARED_ROW_NAME};
use crate::formats::{Diagnostic, find_by_name};
use crate::optimize::{Optimization, check_remedy};
use crate::scene::Scene;

/// The `remedy` and `name` of a piece of advice.
#[derive(Clone)]
pub(super) struct AcceptedAdvice {
    remedy: String,
    name: String,
}

/// Parses `REMEDY:NAME`. The name may contain colons.
pub(super) fn parse_accepted_advice(text: &str) -> Result<AcceptedAdvice, String> {
    let (remedy, name) = text.split_once(':').unwrap_or((text, ""));
    check_remedy(remedy).map_err(|error| error.format_summary())?;
    if name.is_empty() && remedy != "trim" {
        return Err(format!("expected REMEDY:NAME, such as {remedy}:Leaves"));
    }
    Ok(AcceptedAdvice { remedy: remedy.into(), name: name.into() })
}

impl AcceptedAdvice {
    /// Whether the name may be that of a blame row, which stands for several duplicate objects.
    pub(super) fn needs_object_rows(&self) -> bool {
        self.remedy == "remove"
    }

    /// Returns one optimization for each material or light with this name, or one for all such objects.
    pub(super) fn resolve_targets(
        &self,
        scene: &Scene,
        object_rows: &[Row],
    ) -> Result<Vec<Optimization>, Diagnostic> {
        let find_materials =
            || self.find_indices("material", scene.materials.iter().map(|material| &*material.name));
        Ok(match self.remedy.as_str() {
            "opaque" => {
                find_materials()?.into_iter().map(|material| Optimization::MakeOpaque { material }).collect()
            }
            "cut-alpha" => find_materials()?
                .into_iter()
                .map(|material| Optimization::UseAlphaMask { material })
                .collect(),
            "drop-lamp" => {
                let indices = self.find_indices("light", scene.lamps.iter().map(|light| &*light.name))?;
                indices.into_iter().map(|light_index| Optimization::RemoveLight { light_index }).collect()
            }
            "remove" => {
                let rows = Vec::from_iter(object_rows.iter().filter(|row| row.name != SHARED_ROW_NAME));
                let names =
                    scene.objects.iter().map(|object| &*object.name).chain(rows.iter().map(|row| &*row.name));
                let list_objects = |index: usize| match index.checked_sub(scene.objects.len()) {
                    Some(row_index) => {
                        rows[row_index].attribution_keys.iter().filter_map(|key| key.object).collect()
                    }
                    None => vec![index],
                };
                let objects =
                    self.find_indices("object", names)?.into_iter().flat_map(list_objects).collect();
                vec![Optimization::RemoveObjects { objects }]
            }
            _ => Vec::new(),
        })
    }

    /// An exact match takes precedence over one that differs in case.
    fn find_indices<'a>(
        &self,
        kind: &str,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<usize>, Diagnostic> {
        let names = Vec::from_iter(names);
        let distinct_names = Vec::from_iter(std::collections::BTreeSet::from_iter(names.iter().copied()));
        let name = match names.contains(&&*self.name) {
            true => &*self.name,
            false => distinct_names[find_by_name(kind, &distinct_names, &self.name)?],
        };
        Ok((0..names.len()).filter(|&index| names[index] == name).collect())
    }
}
