//! The textures of the World language's built-in surfaces.

use image::{Rgba, RgbaImage, imageops};

/// The text of the `oberon` texture, which is drawn at twice this size.
const OBERON_GLYPH_ROWS: [&str; 7] = [
    ".##..###..####.###...##..#..#",
    "#..#.#..#.#....#..#.#..#.##.#",
    "#..#.#..#.#....#..#.#..#.##.#",
    "#..#.###..###..###..#..#.#.##",
    "#..#.#..#.#....#.#..#..#.#.##",
    "#..#.#..#.#....#..#.#..#.#..#",
    ".##..###..####.#..#..##..#..#",
];

fn to_opaque([red, green, blue]: [u8; 3]) -> Rgba<u8> {
    Rgba([red, green, blue, 255])
}

pub(crate) fn generate_checker() -> RgbaImage {
    RgbaImage::from_fn(2, 2, |x, y| to_opaque(if x == y { [0, 0, 0] } else { [255, 0, 0] }))
}

/// A ring on a uniform background.
pub(crate) fn generate_rings() -> RgbaImage {
    RgbaImage::from_fn(6, 6, |x, y| {
        let center_distance = (x as f32 - 2.5).hypot(y as f32 - 2.5);
        to_opaque(if (1.0..2.0).contains(&center_distance) { [40, 90, 160] } else { [226, 220, 204] })
    })
}

pub(crate) fn generate_zigzag() -> RgbaImage {
    const STRIPE_COLORS: [[u8; 3]; 4] = [[236, 222, 190], [196, 84, 52], [236, 222, 190], [44, 96, 120]];
    RgbaImage::from_fn(32, 32, |x, y| to_opaque(STRIPE_COLORS[((y + x.min(31 - x)) / 8 % 4) as usize]))
}

/// Text above a night sky with a moon, rotated 180 degrees to match the UV mapping of the original manual's
/// first example.
pub(crate) fn generate_oberon() -> RgbaImage {
    let unrotated = RgbaImage::from_fn(65, 41, |x, y| {
        let is_glyph_texel = |x: u32, y: u32| {
            let row = OBERON_GLYPH_ROWS.get((y.wrapping_sub(6) / 2) as usize);
            row.and_then(|row| row.as_bytes().get((x.wrapping_sub(4) / 2) as usize)) == Some(&b'#')
        };
        let is_in_disc = |center_x: f32| (x as f32 - center_x).hypot(y as f32 - 32.0) < 6.2;
        to_opaque(match y {
            2 | 23 => [226, 96, 60],
            _ if is_glyph_texel(x, y) => [24, 52, 120],
            3..23 => [255, 240, 200],
            _ if is_in_disc(54.0) && !is_in_disc(57.5) => [250, 244, 220],
            _ if (x * 7 + y * y * 3) % 43 == 0 => [214, 228, 255],
            _ => [70, 150, 220],
        })
    });
    imageops::rotate180(&unrotated)
}

/// Crossed wooden slats with transparent gaps.
pub(crate) fn generate_lattice() -> RgbaImage {
    RgbaImage::from_fn(128, 128, |x, y| {
        let shade_slat = |coordinate: u32, brightness: f32| {
            let offset = (coordinate % 128 < 30).then_some(coordinate % 128)?;
            let bevel = if (3..27).contains(&offset) { 1.0 } else { 0.78 };
            Some(brightness * bevel * (0.95 + 0.05 * (offset as f32 * 1.7).sin()))
        };
        let brightness = shade_slat(x + y, 1.0).or(shade_slat(x + 128 - y, 0.86));
        let [red, green, blue] =
            [214.0, 164.0, 108.0].map(|channel| (channel * brightness.unwrap_or(0.8)) as u8);
        Rgba([red, green, blue, if brightness.is_some() { 255 } else { 0 }])
    })
}

/// Translucent colored panes with opaque borders.
pub(crate) fn generate_panes() -> RgbaImage {
    const GLASS_COLORS: [[u8; 4]; 4] =
        [[240, 70, 50, 170], [250, 200, 70, 70], [70, 190, 150, 120], [60, 120, 240, 200]];
    RgbaImage::from_fn(64, 64, |x, y| {
        let is_border = x % 32 < 3 || y % 32 < 3;
        if is_border { to_opaque([40, 36, 34]) } else { Rgba(GLASS_COLORS[(x / 32 + y / 32 * 2) as usize]) }
    })
}

/// Four light and dark stone tiles with thin joints.
pub(crate) fn generate_tiles() -> RgbaImage {
    RgbaImage::from_fn(64, 64, |x, y| match (x % 32 == 0 || y % 32 == 0, x / 32 == y / 32) {
        (true, _) => to_opaque([120, 116, 110]),
        (false, true) => to_opaque([232, 226, 214]),
        (false, false) => to_opaque([62, 72, 86]),
    })
}
