//! The targets of animation channels, as the JSON pointers of `KHR_animation_pointer`.
//!
//! A material, light or camera is animated by writing values into its JSON and converting it again. Every number
//! that the schema reads can therefore be animated, and means the same as in a static file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::schema::{self, Root, get_checked};
use super::{container, to_diagnostic};
use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, SourceText};
use crate::scene::Rig;

/// More than in any pointer of the glTF object model.
const MAX_SEGMENT_COUNT: usize = 10;
const MAX_NAMED_TARGETS: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Node(usize, NodeProperty),
    /// `path` is relative to the object, and has no leading slash.
    Object {
        key: ObjectKey,
        path: &'a str,
        component_count: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeProperty {
    Translation,
    Rotation,
    Scale,
    Visibility,
    Weights,
    Weight(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ObjectKey {
    Material(usize),
    Light(usize),
    Camera(usize),
}

/// The parts of a file that pointers can refer to, other than nodes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct SourceJson {
    materials: Value,
    cameras: Value,
    extensions: Value,
}

/// A material, light or camera with animated properties.
#[derive(Clone)]
pub(crate) struct AnimatedObject {
    json: Arc<Value>,
    /// The rig's parameters by path. They are NaN while no channel animates them.
    properties: BTreeMap<String, Range<usize>>,
}

/// Expresses any channel's target as a pointer. The specification says to ignore one with neither.
pub(crate) fn get_pointer(target: &schema::Target) -> Result<Option<String>> {
    if target.path != "pointer" {
        return Ok(target.node.map(|node| format!("/nodes/{node}/{}", target.path)));
    }
    let pointer = &target.extensions.pointer.pointer;
    ensure(pointer.starts_with('/'), || format!("the pointer is {pointer:?}, expected a leading \"/\""))?;
    Ok(Some(pointer.clone()))
}

/// Returns `None` for a property that is unknown, or that does not affect the image.
pub(crate) fn parse_pointer<'a>(root: &Root, pointer: &'a str) -> Result<Option<Target<'a>>> {
    if let Some((index, path)) = split_pointer(pointer, "/nodes/", &root.nodes, "node")? {
        let property = match path.split_once('/') {
            _ if path == "translation" => Some(NodeProperty::Translation),
            _ if path == "rotation" => Some(NodeProperty::Rotation),
            _ if path == "scale" => Some(NodeProperty::Scale),
            _ if path == "weights" => (root.count_morph_targets(index)? > 0).then_some(NodeProperty::Weights),
            Some(("weights", target)) => Some(NodeProperty::Weight(parse_index(target)?)),
            Some(("extensions", "KHR_node_visibility/visible")) => Some(NodeProperty::Visibility),
            _ => None,
        };
        return Ok(property.map(|property| Target::Node(index, property)));
    }
    let (lights, lights_prefix) =
        (&root.extensions.punctual.lights, "/extensions/KHR_lights_punctual/lights/");
    let material = split_pointer(pointer, "/materials/", &root.materials, "material")?
        .filter(|(_, path)| !path.contains("KHR_materials_pbrSpecularGlossiness"))
        .and_then(|(index, path)| find_property::<schema::Material>(ObjectKey::Material(index), path));
    let camera = split_pointer(pointer, "/cameras/", &root.cameras, "camera")?
        .and_then(|(index, path)| find_property::<schema::Camera>(ObjectKey::Camera(index), path));
    let light = split_pointer(pointer, lights_prefix, lights, "light")?
        .and_then(|(index, path)| find_property::<schema::Light>(ObjectKey::Light(index), path));
    Ok(material.or(camera).or(light))
}

/// If `pointer` starts with `prefix`, returns the index into `list` that follows, and the remaining path.
fn split_pointer<'a, T>(
    pointer: &'a str,
    prefix: &str,
    list: &[T],
    kind: &str,
) -> Result<Option<(usize, &'a str)>> {
    let Some(suffix) = pointer.strip_prefix(prefix) else { return Ok(None) };
    let (index, path) = suffix.split_once('/').unwrap_or((suffix, ""));
    let index = parse_index(index)?;
    get_checked(list, index, kind).map(|_| Some((index, path)))
}

fn parse_index(segment: &str) -> Result<usize> {
    segment.parse().map_err(|_| Diagnostic::error(format!("the index is {segment:?}, expected an integer")))
}

/// `Object` reads the property at `path` as a scalar or vector if it accepts exactly one number of components.
/// It accepts any for a property that it ignores, and none for an index or a string.
fn find_property<Object: DeserializeOwned>(key: ObjectKey, path: &str) -> Option<Target<'_>> {
    let accepts_components = |&count: &usize| {
        let mut json = Value::Null;
        set_property(&mut json, path, &[0.5; 4][..count]);
        Object::deserialize(json).is_ok()
    };
    if path.split('/').count() > MAX_SEGMENT_COUNT {
        return None;
    }
    let [component_count] = Vec::from_iter((1..=4).filter(accepts_components))[..] else { return None };
    Some(Target::Object { key, path, component_count })
}

/// Also creates the enclosing objects, which exporters omit if they have only default values.
fn set_property(mut json: &mut Value, path: &str, components: &[f32]) {
    for key in path.split('/') {
        if !json.is_object() {
            *json = json!({});
        }
        json = &mut json[key];
    }
    *json = if let [scalar] = components { json!(scalar) } else { json!(components) };
}

pub(crate) fn describe_ignored_targets<'a>(
    pointers: impl ExactSizeIterator<Item = &'a String>,
) -> Option<String> {
    let suffix = if pointers.len() > MAX_NAMED_TARGETS { " and others" } else { "" };
    let names: Vec<&str> = pointers.take(MAX_NAMED_TARGETS).map(String::as_str).collect();
    (!names.is_empty())
        .then(|| format!("unsupported animation targets are ignored: {}{suffix}", names.join(", ")))
}

impl SourceJson {
    /// Parses `json` a second time, but only if a channel has a pointer.
    pub(crate) fn parse(root: &Root, path: &Path, json: &[u8]) -> Result<Self> {
        if root
            .animations
            .iter()
            .flat_map(|clip| &clip.channels)
            .all(|channel| channel.target.path != "pointer")
        {
            return Ok(Self::default());
        }
        serde_json::from_str(SourceText::decode(path, json).content.trim_end_matches('\0'))
            .map_err(to_diagnostic)
    }
}

impl AnimatedObject {
    pub(crate) fn new(source: &SourceJson, key: ObjectKey) -> Self {
        let mut json = match key {
            ObjectKey::Material(index) => &source.materials[index],
            ObjectKey::Camera(index) => &source.cameras[index],
            ObjectKey::Light(index) => &source.extensions["KHR_lights_punctual"]["lights"][index],
        }
        .clone();
        container::normalize_integers(&mut json);
        Self { json: json.into(), properties: BTreeMap::new() }
    }

    /// Returns the parameters of the property at `path`, and adds them to `rig` on first use.
    pub(crate) fn assign_parameters(
        &mut self,
        path: &str,
        component_count: usize,
        rig: &mut Rig,
    ) -> Result<Range<usize>> {
        if let Some((prefix, _)) = path.split_once("Texture/") {
            ensure(self.json.pointer(&format!("/{prefix}Texture")).is_some(), || {
                format!("the material has no {prefix}Texture")
            })?;
        }
        let add_parameters = || rig.add_parameters(&[f32::NAN; 4][..component_count]);
        Ok(self.properties.entry(path.into()).or_insert_with(add_parameters).clone())
    }

    pub(crate) fn iter_paths(&self) -> impl Iterator<Item = &str> {
        self.properties.keys().map(String::as_str)
    }

    /// Yields the path and the components of each property that a playing channel animates.
    pub(crate) fn iter_values<'a>(
        &'a self,
        parameters: &'a [f32],
    ) -> impl Iterator<Item = (&'a str, &'a [f32])> {
        let values = self.properties.iter().map(|(path, range)| (path.as_str(), &parameters[range.clone()]));
        values.filter(|(_, components)| !components[0].is_nan())
    }

    /// Returns the object with `values` in place of its own.
    pub(crate) fn apply_values<'a, Object: DeserializeOwned>(
        &self,
        values: impl Iterator<Item = (&'a str, impl AsRef<[f32]>)>,
    ) -> Option<Object> {
        let mut json = Value::clone(&self.json);
        values.for_each(|(path, components)| set_property(&mut json, path, components.as_ref()));
        Object::deserialize(json).ok()
    }
}
