//! Converts glTF animations to clips, and assigns a rig's parameters to the properties that they animate.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::add_context;
use super::buffers::BufferData;
use super::keyframes::KeyframeReader;
use super::names::make_names_unique;
use super::pointers::{self, AnimatedObject, NodeProperty, ObjectKey, SourceJson, Target};
use super::schema::{self, Root, get_checked};
use super::transforms::get_rest_pose;
use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, limits};
use crate::scene::{Channel, Clip, Interpolation, Joint, Rig};

/// A rig with its clips, and the parameters of everything that any clip animates.
#[derive(Default)]
pub(crate) struct Animations {
    pub rig: Rig,
    /// By node index. Each becomes a joint.
    pub nodes: HashMap<usize, AnimatedNode>,
    /// The morph target weights, by node index.
    pub weights: HashMap<usize, Range<usize>>,
    pub objects: HashMap<ObjectKey, AnimatedObject>,
}

#[derive(Clone, Copy)]
pub(crate) struct AnimatedNode {
    pub first_parameter: usize,
    pub is_translation_animated: bool,
    pub is_visibility_animated: bool,
}

struct ClipReader<'a> {
    root: &'a Root,
    source_json: &'a SourceJson,
    keyframes: KeyframeReader<'a>,
    animations: Animations,
    /// The first target of each kind that is not supported, keyed by its text without indices.
    ignored_targets: BTreeMap<String, String>,
    /// The components of all channels.
    component_count: usize,
}

pub(crate) fn read_animations(
    data: &BufferData,
    source_json: &SourceJson,
    warnings: &mut Vec<String>,
) -> Result<Animations> {
    let mut reader = ClipReader {
        root: data.root,
        source_json,
        keyframes: KeyframeReader::new(data),
        animations: Animations::default(),
        ignored_targets: BTreeMap::new(),
        component_count: 0,
    };
    let mut clips = Vec::new();
    for (index, source) in data.root.animations.iter().enumerate() {
        let channels = match reader.read_channels(source).map_err(add_context(format!("animation {index}"))) {
            // Only the first clip always plays. A later invalid one stays in the list, so that numbers are stable.
            Err(error) if index > 0 && reader.check_limits().is_ok() => {
                warnings.push(format!("{}; the clip is not played", error.format_summary()));
                Vec::new()
            }
            result => result?,
        };
        clips.push(Clip::new(source.name.clone().unwrap_or_default(), channels));
    }
    make_names_unique(clips.iter_mut().map(|clip| &mut clip.name), "Animation");
    warnings.extend(pointers::describe_ignored_targets(reader.ignored_targets.values()));
    let mut animations = reader.animations;
    animations.add_nodes_of_animated_objects(data.root);
    (animations.rig.default_clip, animations.rig.clips) = (combine_independent_clips(&clips), clips);
    Ok(animations)
}

/// Merges all clips, but skips a clip that animates the same property as a previous one: such clips are
/// alternatives, like walk and run cycles.
fn combine_independent_clips(clips: &[Clip]) -> Clip {
    let (mut animated_parameters, mut combined) = (HashSet::new(), Vec::new());
    for clip in clips.iter().filter(|clip| !clip.channels.is_empty()) {
        let parameters = || clip.channels.iter().flat_map(|channel| channel.parameters.clone());
        if !parameters().any(|parameter| animated_parameters.contains(&parameter)) {
            animated_parameters.extend(parameters());
            combined.push(clip);
        }
    }
    let name = if let [clip] = combined[..] { clip.name.clone() } else { String::new() };
    Clip::new(name, combined.into_iter().flat_map(|clip| clip.channels.clone()).collect())
}

impl ClipReader<'_> {
    fn read_channels(&mut self, source: &schema::Animation) -> Result<Vec<Channel>> {
        let channels = source.channels.iter().enumerate().filter_map(|(index, channel)| {
            let channel = self.read_channel(source, channel);
            channel.map_err(|error| add_context(format!("channel {index}"))(error)).transpose()
        });
        channels.collect()
    }

    fn check_limits(&self) -> Result<()> {
        limits::ANIMATED_VALUES.check(self.component_count.max(self.animations.rig.rest_parameters.len()))?;
        self.keyframes.check_limit()
    }

    /// Returns `None` if the target is not supported.
    fn read_channel(
        &mut self,
        clip: &schema::Animation,
        source: &schema::Channel,
    ) -> Result<Option<Channel>> {
        let Some(pointer) = pointers::get_pointer(&source.target)? else { return Ok(None) };
        let add_pointer_context = |error: Diagnostic| add_context(&pointer)(error);
        let Some(target) = pointers::parse_pointer(self.root, &pointer).map_err(add_pointer_context)? else {
            let kind = pointer.replace(|character: char| character.is_ascii_digit(), "");
            self.ignored_targets.entry(kind).or_insert(pointer);
            return Ok(None);
        };
        let sampler = get_checked(&clip.samplers, source.sampler, "sampler")?;
        let parameters = self
            .animations
            .assign_parameters(self.root, self.source_json, target)
            .map_err(add_pointer_context)?;
        self.component_count += parameters.len();
        self.check_limits()?;
        let is_array = matches!(target, Target::Node(_, NodeProperty::Weights));
        let mut channel =
            self.keyframes.read_channel(sampler, parameters, is_array).map_err(add_pointer_context)?;
        match (target, channel.interpolation) {
            (Target::Node(_, NodeProperty::Rotation), Interpolation::Linear) => {
                channel.interpolation = Interpolation::Spherical;
            }
            (Target::Node(_, NodeProperty::Visibility), interpolation) => {
                ensure(interpolation == Interpolation::Step, || {
                    format!("{pointer}: the interpolation is {:?}, expected \"STEP\"", sampler.interpolation)
                })?;
            }
            _ => {}
        }
        Ok(Some(channel))
    }
}

impl Animations {
    fn assign_parameters(&mut self, root: &Root, json: &SourceJson, target: Target) -> Result<Range<usize>> {
        match target {
            Target::Node(node, property) => self.assign_node_parameters(root, node, property),
            Target::Object { key, path, component_count } => {
                let object = self.objects.entry(key).or_insert_with(|| AnimatedObject::new(json, key));
                object.assign_parameters(path, component_count, &mut self.rig)
            }
        }
    }

    fn assign_node_parameters(
        &mut self,
        root: &Root,
        index: usize,
        property: NodeProperty,
    ) -> Result<Range<usize>> {
        let range = match property {
            NodeProperty::Weights => return self.assign_weights(root, index),
            NodeProperty::Weight(target) => {
                let weights = self.assign_weights(root, index)?;
                ensure(target < weights.len(), || {
                    format!("morph target {target} is out of range: the mesh has {}", weights.len())
                })?;
                return Ok(weights.start + target..weights.start + target + 1);
            }
            NodeProperty::Translation => Joint::TRANSLATION,
            NodeProperty::Rotation => Joint::ROTATION,
            NodeProperty::Scale => Joint::SCALE,
            NodeProperty::Visibility => Joint::VISIBILITY,
        };
        let node = self.get_or_add_node(root, index);
        node.is_translation_animated |= property == NodeProperty::Translation;
        node.is_visibility_animated |= property == NodeProperty::Visibility;
        let parameters = node.first_parameter + range.start..node.first_parameter + range.end;
        if property == NodeProperty::Translation {
            let translation = get_rest_pose(&root.nodes[index]).0.as_vec3();
            translation.write_to_slice(&mut self.rig.rest_parameters[parameters.clone()]);
        }
        Ok(parameters)
    }

    fn assign_weights(&mut self, root: &Root, node: usize) -> Result<Range<usize>> {
        if !self.weights.contains_key(&node) {
            self.weights.insert(node, self.rig.add_parameters(&root.get_default_weights(node)?));
        }
        Ok(self.weights[&node].clone())
    }

    /// The rest translation stays 0 until a channel animates it; see `transforms::create_joint`.
    fn get_or_add_node(&mut self, root: &Root, index: usize) -> &mut AnimatedNode {
        self.nodes.entry(index).or_insert_with(|| {
            let (node, mut parameters) = (&root.nodes[index], [0.0; Joint::VISIBILITY.end]);
            let (_, rotation, scale) = get_rest_pose(node);
            rotation.as_quat().write_to_slice(&mut parameters[Joint::ROTATION]);
            scale.truncate().write_to_slice(&mut parameters[Joint::SCALE]);
            parameters[Joint::VISIBILITY].fill((node.extensions.visibility.visible != Some(false)).into());
            let first_parameter = self.rig.add_parameters(&parameters).start;
            AnimatedNode { first_parameter, is_translation_animated: false, is_visibility_animated: false }
        })
    }

    /// A rig updates only the lights and cameras that are attached to a joint.
    fn add_nodes_of_animated_objects(&mut self, root: &Root) {
        for (index, node) in root.nodes.iter().enumerate() {
            let keys =
                [node.extensions.punctual.light.map(ObjectKey::Light), node.camera.map(ObjectKey::Camera)];
            if keys.iter().flatten().any(|key| self.objects.contains_key(key)) {
                self.get_or_add_node(root, index);
            }
        }
    }
}
