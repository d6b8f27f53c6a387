//! The built-in maze textures.

use glam::Vec3;
use image::RgbaImage;
use rayscope::maze::MazeTexture;

use crate::fixtures::{TEXTURE_NAMES, get_pixel_color};

const WALLS: [&str; 6] = ["brick", "stone", "mossy-stone", "wood", "metal", "hedge"];
const FLOORS_AND_CEILINGS: [&str; 6] = ["flagstones", "tiles", "planks", "grass", "beams", "plaster"];

/// Whether the difference between the last and first columns is at most 1.2 times the largest difference
/// between adjacent columns.
fn is_horizontally_seamless(image: &RgbaImage) -> bool {
    let compute_column_difference = |x: u32| -> u32 {
        let pairs = (0..image.height()).map(|y| [x, (x + 1) % image.width()].map(|x| image[(x, y)][1]));
        pairs.map(|[left, right]| u32::from(left.abs_diff(right))).sum()
    };
    let last = image.width() - 1;
    f64::from(compute_column_difference(last))
        <= 1.2 * f64::from((0..last).map(compute_column_difference).max().unwrap())
}

#[test]
fn walls_and_floors_tile_seamlessly() {
    for name in WALLS.into_iter().chain(FLOORS_AND_CEILINGS) {
        assert!(
            is_horizontally_seamless(MazeTexture::built_in(name).texture.image()),
            "{name} does not tile horizontally"
        );
    }
    for name in FLOORS_AND_CEILINGS {
        assert!(
            is_horizontally_seamless(&image::imageops::rotate90(MazeTexture::built_in(name).texture.image())),
            "{name} does not tile vertically"
        );
    }
}

#[test]
fn only_panes_and_sprites_have_transparency() {
    let transparent_names = ["grate", "glass", "lamp", "exit", "barrel", "pillar", "plant"];
    for name in TEXTURE_NAMES {
        let expected = transparent_names.contains(&name) || name.starts_with("key");
        assert_eq!(MazeTexture::built_in(name).texture.has_transparency(), expected, "{name}");
    }
}

#[test]
fn key_color_is_closest_to_matching_door() {
    const COLORS: [&str; 4] = ["red", "green", "blue", "gold"];
    let compute_hue = |name: String| {
        let texture = MazeTexture::from_name(&name).unwrap().texture;
        Vec3::from(get_pixel_color(texture.mip_level(texture.mip_count() - 1), 0, 0).map(f32::from))
            .normalize()
    };
    for key in COLORS {
        let compute_similarity =
            |door: &str| compute_hue(format!("key-{key}")).dot(compute_hue(format!("door-{door}")));
        assert_eq!(
            COLORS
                .into_iter()
                .max_by(|left, right| compute_similarity(left).total_cmp(&compute_similarity(right))),
            Some(key)
        );
    }
}
