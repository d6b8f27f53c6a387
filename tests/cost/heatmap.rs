//! Colormaps, the automatic range, hatching and the legend.

use image::RgbaImage;
use rayscope::cost::heatmap::{CostHistogram, HATCH_COLOR, Heatmap, UNKNOWN_COST_COLOR};
use rayscope::frame::{Costs, Metric};
use rayscope::render::{Colormap, HeatmapOptions};
use rayscope::scene::linear_from_srgb;

use crate::{GLASS_SURFACE, Project, get_stderr};

const OPAQUE_HEATMAP: HeatmapOptions = HeatmapOptions {
    colormap: Colormap::BlueRed,
    range: None,
    is_logarithmic: false,
    blend: Some(1.0),
    no_hatching: false,
};

const LOGARITHMIC_HEATMAP: HeatmapOptions = HeatmapOptions { is_logarithmic: true, ..OPAQUE_HEATMAP };

fn create_costs(values: Vec<u32>) -> Costs {
    Costs { metric: Metric::Total, depth_limited: vec![false; values.len()], values }
}

fn paint_heatmap(costs: &Costs, options: HeatmapOptions) -> Vec<[u8; 3]> {
    let mut image = RgbaImage::from_pixel(costs.values.len() as u32, 1, [10, 200, 30, 255].into());
    Heatmap::new(CostHistogram::from_costs(costs), options).paint(costs, &mut image);
    image.pixels().map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
}

#[test]
fn locked_range_maps_low_cost_to_blue_and_high_cost_to_red() {
    let colors = paint_heatmap(
        &create_costs(vec![0, 100, 200, 9999, Costs::COST_UNKNOWN]),
        HeatmapOptions { range: Some([100, 200]), ..OPAQUE_HEATMAP },
    );
    let [blue, red] = [0.0, 1.0].map(|position| Colormap::BlueRed.sample_color(position));
    assert_eq!(colors, [blue, blue, red, red, UNKNOWN_COST_COLOR]);
    assert!(blue[2] > 4 * blue[0]);
    assert!(red[0] > 4 * red[2]);
}

#[test]
fn logarithmic_scale_spaces_equal_ratios_equally() {
    let expected = [0_u8, 85, 170, 255].map(|index| Colormap::BlueRed.sample_color(f32::from(index) / 255.0));
    // The last range exceeds the host's lookup table, and 0 lies one doubling below 1.
    for costs in [[1, 10, 100, 1000], [0, 1, 2, 4], [7, 700, 70_000, 7_000_000]] {
        let options = HeatmapOptions { range: Some([costs[0], costs[3]]), ..LOGARITHMIC_HEATMAP };
        assert_eq!(paint_heatmap(&create_costs(costs.into()), options), expected, "{costs:?}");
    }
}

#[test]
fn logarithmic_range_covers_outliers_and_separates_zero() {
    let cases: [(&[u32], _); 5] = [
        (&[23, 23, 400, 90_000], [20, 100_000]),
        (&[0, 1, 7], [0, 7]),
        (&[0, 200, 900], [150, 1000]),
        (&[50, 50], [40, 50]),
        (&[0, 0], [0, 1]),
    ];
    for (values, expected) in cases {
        let histogram = CostHistogram::from_costs(&create_costs(values.into()));
        assert_eq!(Heatmap::new(histogram, LOGARITHMIC_HEATMAP).range, expected);
    }
}

#[test]
fn color_blind_colormap_luminance_is_monotonic() {
    let compute_luminance = |step: u8| {
        let color =
            Colormap::ColorBlind.sample_color(f32::from(step) / 32.0).map(|value| f32::from(value) / 255.0);
        linear_from_srgb(color.into()).dot([0.2126, 0.7152, 0.0722].into())
    };
    assert!((0..32).all(|step| compute_luminance(step) < compute_luminance(step + 1)));
}

#[test]
fn zero_blend_leaves_image_unchanged() {
    assert_eq!(
        paint_heatmap(&create_costs(vec![1, 50]), HeatmapOptions { blend: Some(0.0), ..OPAQUE_HEATMAP }),
        [[10, 200, 30]; 2]
    );
}

#[test]
fn auto_range_ignores_background_and_outliers() {
    let values = [vec![4; 200_000], (100..400).collect(), vec![1_000_000]].concat();
    assert_eq!(CostHistogram::from_costs(&create_costs(values)).compute_auto_range(), [0, 400]);
}

#[test]
fn random_costs_give_valid_range_exact_sum_and_legend() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..60 {
        let (shift, count) = (rng.u32(..32), rng.usize(1..40));
        let costs = create_costs((0..count).map(|_| rng.u32(..u32::MAX) >> shift).collect());
        let heatmap = Heatmap::new(
            CostHistogram::from_costs(&costs),
            HeatmapOptions { is_logarithmic: rng.bool(), ..OPAQUE_HEATMAP },
        );
        assert!(heatmap.range[0] < heatmap.range[1]);
        assert_eq!(heatmap.histogram.sum, costs.values.iter().copied().map(u64::from).sum::<u64>());
        assert_eq!(costs.values[costs.find_max_cost_index()], heatmap.histogram.max_cost);
        let size = [rng.u32(200..700), rng.u32(1..40)];
        let mut image = RgbaImage::new(size[0], size[1]);
        assert!(heatmap.draw_legend(&mut image));
        assert_eq!(<[u32; 2]>::from(image.dimensions()), Heatmap::compute_size_with_legend(size));
        assert!(image.enumerate_pixels().all(|(_, y, pixel)| (pixel.0 == [0; 4]) == (y < size[1])));
    }
}

#[test]
fn isolated_depth_limited_pixel_is_hatched_and_counted() {
    let mut costs = create_costs(vec![5; 9]);
    costs.depth_limited[3] = true;
    assert_eq!(CostHistogram::from_costs(&costs).depth_limited_count, 1);
    assert_eq!(
        paint_heatmap(&costs, OPAQUE_HEATMAP).iter().map(|&color| color == HATCH_COLOR).collect::<Vec<_>>(),
        costs.depth_limited
    );
    assert!(
        !paint_heatmap(&costs, HeatmapOptions { no_hatching: true, ..OPAQUE_HEATMAP }).contains(&HATCH_COLOR)
    );
}

#[test]
fn higher_max_depth_clears_depth_limited_pixels() {
    let project = Project::new(&format!("{GLASS_SURFACE} World.Sphere <0 0 2> 2"));
    let count_depth_limited = |depth| {
        project.run_for_json(&format!("cost scene.world --device cpu --no-advice --max-depth {depth}"))["cut_short"]
            .as_u64()
            .unwrap()
    };
    assert!(count_depth_limited(2) > 100);
    assert_eq!(count_depth_limited(30), 0);
}

#[test]
fn legend_is_below_unchanged_image_and_falls_back_to_text_for_narrow_image() {
    let project = Project::new("World.Sphere <0 0 2> 2");
    let render_command = "render scene.world --device cpu --heatmap --log-scale";
    project.run_for_stdout(&format!("{render_command} --size 320x90 -o with.png --store"));
    project.run_for_stdout(&format!("{render_command} --size 320x90 -o without.png --no-legend"));
    project.run_for_stdout(&format!("{render_command} --size 320x90 -o counts.exr"));
    project.run_for_stdout("render with.png --device cpu --samples 1 -o restored.png");
    let [with_legend, without_legend, counts, restored] =
        ["with.png", "without.png", "counts.exr", "restored.png"]
            .map(|name| project.load_image(name).into_rgb8());
    assert_eq!([&without_legend, &counts, &restored].map(|image| image.dimensions()), [(320, 90); 3]);
    assert_eq!(with_legend.width(), 320);
    let (image_bytes, legend_bytes) = with_legend.split_at(without_legend.len());
    assert!(image_bytes == without_legend.as_raw());
    let text_pixels = legend_bytes.chunks(3).filter(|pixel| pixel.iter().all(|&value| value > 180));
    assert!(text_pixels.count() > 50, "the legend has no text pixels");
    assert!(
        get_stderr(&project.run_cli(&format!("{render_command} -o tiny.png"))).contains("Total cost from")
    );
    assert_eq!(project.load_image("tiny.png").height(), 48);
}

#[test]
fn invalid_range_or_blend_is_usage_error() {
    for option in ["--range 0", "--range 9,3", "--range x", "--blend 1.5", "--blend -0.1", "--ramp pink"] {
        assert_eq!(
            Project::new("")
                .run_cli(&format!("render scene.world --heatmap -o a.png {option}"))
                .status
                .code(),
            Some(2)
        );
    }
}
