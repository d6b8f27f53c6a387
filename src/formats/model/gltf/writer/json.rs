//! Access to generic JSON. Unlike `value[key]` on a mutable value, these functions insert no nulls.

use serde_json::Value;

use crate::formats::model::gltf::SUPPORTED_EXTENSIONS;

/// Empty unless `list` is an array.
pub(super) fn get_items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn get_items_mut<'a>(object: &'a mut Value, key: &str) -> &'a mut [Value] {
    object.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Appends `item` to `list`, which becomes an array if it is not one, and returns the item's index.
pub(super) fn push_item(list: &mut Value, item: Value) -> usize {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = vec![item].into(),
    }
    get_items(list).len() - 1
}

/// The specification allows an integer to be written as `1.0`.
pub(super) fn to_index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|&number| number >= 0.0 && number.fract() == 0.0).map(|number| number as usize)
}

/// The members of an object, such as the attributes of a primitive.
pub(super) fn iter_members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(super) fn remove_keys(object: &mut Value, keys: &[&str]) {
    if let Value::Object(members) = object {
        members.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// Also removes `extensions` if it becomes empty.
pub(super) fn remove_extensions(object: &mut Value, names: &[&str]) {
    let Some(extensions) = object.get_mut("extensions") else { return };
    remove_keys(extensions, names);
    if iter_members(extensions).next().is_none() {
        remove_keys(object, &["extensions"]);
    }
}

/// Calls `visit` with `value` and each value nested in it, except within `extras`.
pub(super) fn visit_values<'a>(value: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    visit(value);
    let members = iter_members(value).filter(|(key, _)| *key != "extras").map(|(_, member)| member);
    members.chain(get_items(value)).for_each(|child| visit_values(child, visit));
}

/// Returns the name and value of each extension in `json` that the reader does not support.
pub(super) fn find_unknown_extensions(json: &Value) -> Vec<(&String, &Value)> {
    let mut extensions = Vec::new();
    visit_values(json, &mut |value| extensions.extend(iter_members(&value["extensions"])));
    extensions.retain(|(name, _)| !SUPPORTED_EXTENSIONS.contains(&name.as_str()));
    extensions
}
