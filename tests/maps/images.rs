//! Maze images.

use std::io::Cursor;

use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgb, RgbImage, Rgba, RgbaImage};

use crate::helpers::{parse_map, try_parse_map};

#[rustfmt::skip]
const GRID: [&str; 9] = [
    "###S#######",
    "#.....#...#",
    "#.###.#.#.#",
    "#.#.....#.#",
    "#.#######.#",
    "#...#.....#",
    "###.#.#####",
    "#...#.....#",
    "#########E#",
];

fn is_wall(x: u32, y: u32) -> bool {
    GRID[y as usize].as_bytes()[x as usize] == b'#'
}

pub fn create_maze_image() -> GrayImage {
    GrayImage::from_fn(11, 9, |x, y| Luma([if is_wall(x, y) { 0 } else { 255 }]))
}

pub fn encode_image(input_image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    input_image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn parse_image_grid(input_image: impl Into<DynamicImage>) -> Vec<String> {
    parse_map("a.png", encode_image(input_image, ImageFormat::Png)).format_grid()
}

fn add_margin(input_image: &GrayImage) -> GrayImage {
    let mut padded = GrayImage::from_pixel(input_image.width() + 12, input_image.height() + 20, Luma([255]));
    imageops::replace(&mut padded, input_image, 5, 13);
    padded
}

#[test]
fn dark_pixels_are_walls_and_top_gap_is_start() {
    assert_eq!(parse_image_grid(create_maze_image()), GRID);
}

#[test]
fn any_two_colors_at_any_bit_depth_are_accepted() {
    for [wall, floor] in [[0_u16, 65535], [0, 255], [0, 1], [9000, 50000]] {
        assert_eq!(
            parse_image_grid(ImageBuffer::from_fn(11, 9, |x, y| Luma([if is_wall(x, y) {
                wall
            } else {
                floor
            }]))),
            GRID
        );
    }
    for [wall, floor] in
        [[[0, 0, 255, 255], [255; 4]], [[0, 0, 0, 255], [0; 4]], [[60, 20, 0, 255], [240, 220, 170, 255]]]
    {
        assert_eq!(
            parse_image_grid(RgbaImage::from_fn(11, 9, |x, y| Rgba(if is_wall(x, y) {
                wall
            } else {
                floor
            }))),
            GRID
        );
    }
}

#[test]
fn red_solution_path_is_floor() {
    let mut input_image = DynamicImage::from(create_maze_image()).into_rgb8();
    (1..6).for_each(|x| input_image.put_pixel(x, 1, Rgb([255, 0, 0])));
    assert_eq!(parse_image_grid(input_image), GRID);
}

#[test]
fn scaled_image_with_margin_has_same_cells() {
    for scale in [1.0, 2.0, 3.0, 4.6, 7.3, 16.0] {
        let scaled = imageops::resize(
            &create_maze_image(),
            (11.0 * scale) as u32,
            (9.0 * scale) as u32,
            FilterType::Nearest,
        );
        assert_eq!(parse_image_grid(add_margin(&scaled)), GRID, "scaled by {scale}");
    }
}

#[test]
fn filtering_and_jpeg_compression_do_not_change_cells() {
    assert_eq!(
        parse_image_grid(add_margin(&imageops::resize(
            &create_maze_image(),
            110,
            90,
            FilterType::CatmullRom
        ))),
        GRID
    );
    let sharp = add_margin(&imageops::resize(&create_maze_image(), 110, 90, FilterType::Nearest));
    assert_eq!(parse_map("a.JPG", encode_image(sharp, ImageFormat::Jpeg)).format_grid(), GRID);
}

#[test]
fn thin_walls_between_wide_passages_are_one_cell_each() {
    for (wall_width, stride) in [(1, 10), (2, 16), (5, 12)] {
        let pixel_to_cell = |pixel: u32| 2 * (pixel / stride) + u32::from(pixel % stride >= wall_width);
        let input_image = GrayImage::from_fn(5 * stride + wall_width, 4 * stride + wall_width, |x, y| {
            *create_maze_image().get_pixel(pixel_to_cell(x), pixel_to_cell(y))
        });
        assert_eq!(parse_image_grid(add_margin(&input_image)), GRID, "wall width {wall_width}");
    }
}

#[test]
fn one_pixel_per_cell_image_is_never_downsampled() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (side, floor_fraction) = (rng.u32(12..60), 0.05 + 0.9 * rng.f32());
        let is_interior = |coordinate| coordinate > 0 && coordinate < side - 1;
        let mut is_floor =
            |x, y| (x, y) == (1, 1) || is_interior(x) && is_interior(y) && rng.f32() < floor_fraction;
        let input_image = GrayImage::from_fn(side, side, |x, y| Luma([255 * u8::from(is_floor(x, y))]));
        assert_eq!(parse_image_grid(input_image).len(), side as usize, "seed {seed}");
    }
}

#[test]
fn one_bit_6001_by_6001_image_opens() {
    const SIDE: usize = 6001;
    // A single serpentine corridor through every odd row.
    let mut bits = vec![0_u8; SIDE * SIDE.div_ceil(8)];
    for (y, row) in bits.chunks_mut(SIDE.div_ceil(8)).enumerate() {
        let connector_x = if y % 4 == 0 { 1 } else { SIDE - 2 };
        let floor = if y % 2 == 1 { 1..SIDE - 1 } else { connector_x..connector_x + 1 };
        floor.for_each(|x| row[x / 8] |= 0x80 >> (x % 8));
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(&[0, 0, 0, 255, 255, 255][..]);
    encoder.write_header().unwrap().write_image_data(&bits).unwrap();
    assert_eq!(parse_map("a.png", bytes).maze.find_shortest_path_length(), Some(3000 * 5998 + 6000));
}

#[test]
fn non_maze_image_is_rejected() {
    let mut rng = fastrand::Rng::with_seed(1);
    let compute_disc_falloff =
        |x: u32, y: u32| (1.0 - ((x as f32 - 100.0).hypot(y as f32 - 75.0) / 60.0).powi(2)).max(0.0);
    for input_image in [
        RgbImage::from_fn(200, 150, |x, y| Rgb([x as u8, y as u8, 90])),
        RgbImage::from_fn(200, 150, |_, _| Rgb([rng.u8(..); 3])),
        RgbImage::from_fn(200, 150, |x, y| Rgb([(255.0 * compute_disc_falloff(x, y).sqrt()) as u8; 3])),
        RgbImage::from_fn(200, 150, |x, y| Rgb([255 * u8::from(compute_disc_falloff(x, y) == 0.0); 3])),
        RgbImage::new(200, 150),
        RgbImage::from_fn(200, 150, |x, y| {
            Rgb([if x < 40 { rng.u8(..) } else { [60, 190][(x / 7 + y / 3) as usize % 2] }; 3])
        }),
    ] {
        let error = try_parse_map("a.png", encode_image(input_image, ImageFormat::Png)).unwrap_err();
        assert!(error.to_string().contains("not a maze"), "{error}");
    }
}
