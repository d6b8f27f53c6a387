//! Collects the images that one map uses.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::animations::{ImageKind, read_animations, read_switches};
use super::pictures::PictureDecoder;
use super::resources::Resources;
use super::{format_list, palette};
use crate::doom::{Animation, Graphics, Map, Name, Picture};
use crate::formats::Diagnostic;

pub(super) fn list_textures(map: &Map) -> BTreeSet<Name> {
    map.sidedefs.iter().flat_map(|sidedef| [sidedef.upper, sidedef.lower, sidedef.middle]).flatten().collect()
}

pub(super) fn list_flats(map: &Map) -> BTreeSet<Name> {
    let flats = map.sectors.iter().flat_map(|sector| [sector.floor_flat, sector.ceiling_flat]);
    flats.filter(|&name| name != Name::SKY_FLAT).collect()
}

/// Sets `map.graphics`. Returns a description of each kind of resource that is missing.
pub(super) fn read_graphics(map: &mut Map, resources: &Resources) -> Result<Vec<String>, Diagnostic> {
    let (mut missing, no_resources) = (Vec::new(), Resources::default());
    // The indices of an image have no meaning without its palette.
    let (palette, resources) = match palette::read_palette(resources)? {
        Some(palette) => (Arc::new(palette), resources),
        None => {
            missing.push("the palette (PLAYPAL)".to_owned());
            (Arc::new(palette::build_plain_palette()), &no_resources)
        }
    };
    remove_non_texture_names(map, resources);
    let mut graphics = Graphics {
        palette: palette.clone(),
        sky: select_sky(map.name, resources),
        texture_animations: read_animations(resources, ImageKind::Texture)?,
        flat_animations: read_animations(resources, ImageKind::Flat)?,
        switches: read_switches(resources),
        ..Graphics::default()
    };
    let has_sky =
        map.sectors.iter().any(|sector| [sector.floor_flat, sector.ceiling_flat].contains(&Name::SKY_FLAT));
    let textures = list_textures(map).into_iter().chain(Some(graphics.sky).filter(|_| has_sky)).collect();
    let textures = add_related_images(textures, &mut graphics.texture_animations, &mut graphics.switches);
    let flats = add_related_images(list_flats(map), &mut graphics.flat_animations, &mut HashMap::new());
    let frames = map.visible_things().flat_map(|(_, _, thing_type)| thing_type.frames());
    let sprites = frames.map(|frame| frame.name).collect();

    let mut decoder = PictureDecoder::new(resources, &palette);
    decoder.check_texture_sizes(&textures)?;
    graphics.textures = decode_pictures(&textures, |name| decoder.decode_surface(name, ImageKind::Texture))?;
    graphics.flats = decode_pictures(&flats, |name| decoder.decode_surface(name, ImageKind::Flat))?;
    graphics.sprites = decode_pictures(&sprites, |name| decoder.decode_sprite(name))?;
    missing.extend(describe_missing(["texture", "textures"], &textures, &graphics.textures));
    missing.extend(describe_missing(["patch", "patches"], &decoder.list_missing_patches(), &HashMap::new()));
    missing.extend(describe_missing(["flat", "flats"], &flats, &graphics.flats));
    missing.extend(describe_missing(["sprite", "sprites"], &sprites, &graphics.sprites));

    remove_missing_masked_textures(map, &graphics);
    add_plain_pictures(&mut graphics, textures, flats);
    map.graphics = graphics;
    Ok(missing)
}

/// Fills in the sky, and each of `textures` and `flats` that `graphics` lacks.
fn add_plain_pictures(graphics: &mut Graphics, textures: BTreeSet<Name>, flats: BTreeSet<Name>) {
    graphics.textures.entry(graphics.sky).or_insert_with(|| palette::build_plain_sky(&graphics.palette));
    let tiles = palette::build_plain_tiles(&graphics.palette);
    for (names, pictures) in [(textures, &mut graphics.textures), (flats, &mut graphics.flats)] {
        for name in names {
            pictures.entry(name).or_insert_with(|| palette::select_plain_tile(&tiles, name));
        }
    }
}

/// Removes the null texture, and the names of colormaps and translucency tables on Boom's line types 242 and 260.
fn remove_non_texture_names(map: &mut Map, resources: &Resources) {
    let table_linedefs = map.linedefs.iter().filter(|linedef| matches!(linedef.special, 242 | 260));
    let table_sidedefs = BTreeSet::from_iter(table_linedefs.map(|linedef| linedef.front));
    for (index, sidedef) in map.sidedefs.iter_mut().enumerate() {
        for texture in [&mut sidedef.upper, &mut sidedef.lower, &mut sidedef.middle] {
            texture.take_if(|&mut name| {
                resources.null_texture == Some(name)
                    || table_sidedefs.contains(&index) && !resources.has_image(name)
            });
        }
    }
}

/// A plain texture is opaque, so it would block the view through a grate or a fence.
fn remove_missing_masked_textures(map: &mut Map, graphics: &Graphics) {
    for linedef in &map.linedefs {
        for sidedef in linedef.back.into_iter().flat_map(|back| [linedef.front, back]) {
            map.sidedefs[sidedef].middle.take_if(|name| !graphics.textures.contains_key(name));
        }
    }
}

/// Selects the sky by episode, or by the thirds of Doom II.
fn select_sky(map_name: Name, resources: &Resources) -> Name {
    let number = match map_name.as_str().as_bytes() {
        [b'E', episode @ b'1'..=b'9', b'M', ..] => episode - b'0',
        _ => match map_name.as_str().strip_prefix("MAP").and_then(|number| number.parse::<u32>().ok()) {
            Some(12..21) => 2,
            Some(21..) => 3,
            _ => 1,
        },
    };
    Some(Name::new(&format!("SKY{number}")))
        .filter(|name| resources.has_image(*name))
        .unwrap_or(Name::new("SKY1"))
}

/// Adds to `names` every image that an animation or a switch can show in their place, and removes the unrelated
/// entries of `animations` and `switches`.
fn add_related_images(
    mut names: BTreeSet<Name>,
    animations: &mut HashMap<Name, Animation>,
    switches: &mut HashMap<Name, Name>,
) -> BTreeSet<Name> {
    let (mut pending, mut visited_ranges) = (Vec::from_iter(names.iter().copied()), BTreeSet::new());
    while let Some(name) = pending.pop() {
        let frames = animations.get(&name).map(|animation| &*animation.frames);
        let frames = frames.filter(|frames| visited_ranges.insert(frames.as_ptr())).unwrap_or_default();
        pending.extend(frames.iter().chain(switches.get(&name)).filter(|&&name| names.insert(name)));
    }
    animations.retain(|name, _| names.contains(name));
    switches.retain(|name, _| names.contains(name));
    names
}

fn decode_pictures(
    names: &BTreeSet<Name>,
    mut decode_picture: impl FnMut(Name) -> Result<Option<Picture>, Diagnostic>,
) -> Result<HashMap<Name, Picture>, Diagnostic> {
    names
        .iter()
        .filter_map(|&name| Some(decode_picture(name).transpose()?.map(|picture| (name, picture))))
        .collect()
}

fn describe_missing(
    [singular, plural]: [&str; 2],
    names: &BTreeSet<Name>,
    pictures: &HashMap<Name, Picture>,
) -> Option<String> {
    match Vec::from_iter(names.iter().filter(|name| !pictures.contains_key(name))).as_slice() {
        [] => None,
        [name] => Some(format!("{singular} {name}")),
        names => Some(format!("{} {plural} ({})", names.len(), format_list(names))),
    }
}
