//! Finds the targets of an optimization in another version of its scene, such as a reloaded one.

use std::collections::{BTreeSet, HashMap};

use super::Optimization;
use crate::render::Subject;

impl Optimization {
    /// Converts the indices from `origin` to `subject`, by name. Returns `None` if `subject` has none of the targets.
    pub(crate) fn resolve_target(&self, origin: &Subject, subject: &Subject) -> Option<Self> {
        let Some((origin, scene)) = origin.as_scene().zip(subject.as_scene()) else {
            return (matches!(self, Self::SetFog(_)) && subject.as_scene().is_none()).then(|| self.clone());
        };
        let mut optimization = self.clone();
        match &mut optimization {
            Self::MakeOpaque { material }
            | Self::UseAlphaMask { material }
            | Self::RemoveReflection { material } => {
                *material =
                    match_by_name(&[*material].into(), [&origin.materials, &scene.materials], |item| {
                        &item.name
                    })
                    .pop_first()?
            }
            Self::DisableShadows { objects }
            | Self::RemoveObjects { objects }
            | Self::SplitThinPrimitives { objects, .. }
            | Self::MergeInstances { objects, .. } => {
                *objects = match_by_name(objects, [&origin.objects, &scene.objects], |item| &item.name);
                objects.first()?;
            }
            Self::RemoveLight { light_index } => {
                let color = origin.lamps[*light_index].color;
                // An unnamed light is named by its line, so deleting it gives its name to the next one.
                let is_same_light = |&index: &usize| {
                    scene.lamps.len() >= origin.lamps.len() || scene.lamps[index].color == color
                };
                *light_index =
                    match_by_name(&[*light_index].into(), [&origin.lamps, &scene.lamps], |item| &item.name)
                        .pop_first()
                        .filter(is_same_light)?
            }
            _ => {}
        }
        Some(optimization)
    }
}

/// Converts `indices` from `old_items` to `new_items`. The nth item with a name matches the nth with that name.
fn match_by_name<Item>(
    indices: &BTreeSet<usize>,
    [old_items, new_items]: [&[Item]; 2],
    get_name: fn(&Item) -> &String,
) -> BTreeSet<usize> {
    let is_unchanged = |&index: &usize| get_name(&old_items[index]) == get_name(&new_items[index]);
    if old_items.len() == new_items.len() && indices.iter().all(is_unchanged) {
        return indices.clone();
    }
    let mut indices_by_name: HashMap<&String, Vec<usize>> =
        indices.iter().map(|&index| (get_name(&old_items[index]), Vec::new())).collect();
    for (index, item) in new_items.iter().enumerate().rev() {
        indices_by_name.entry(get_name(item)).and_modify(|new_indices| new_indices.push(index));
    }
    let match_item = |(index, item): (usize, &Item)| {
        indices_by_name.get_mut(get_name(item))?.pop().filter(|_| indices.contains(&index))
    };
    old_items.iter().enumerate().filter_map(match_item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nth_item_with_a_name_matches_nth_item_with_that_name() {
        let [old_items, new_items] = ["oak elm oak ash oak", "fir oak oak elm"]
            .map(|names| names.split(' ').map(String::from).collect::<Vec<_>>());
        for (indices, expected) in [(vec![0], vec![1]), (vec![1, 2], vec![2, 3]), (vec![3, 4], vec![])] {
            let actual = match_by_name(&indices.into_iter().collect(), [&old_items, &new_items], |name| name);
            assert_eq!(Vec::from_iter(actual), expected);
        }
    }
}
