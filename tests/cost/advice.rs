//! Optimization advice: which candidates are proposed, and the accuracy of their measured savings.

use std::ops::ControlFlow;

use rayscope::cost::{Advice, MeasureError, Meter, OptimizationReport, Report};
use rayscope::frame::{Settings, Transparency};
use rayscope::optimize::{CutOptions, cut_scene};
use rayscope::render::{DeviceChoice, Renderer, Subject};

use crate::{Project, SIZE, format_alpha_cards, measure_on_gpu};

#[track_caller]
fn find_advice<'a>(optimization_report: &'a OptimizationReport, optimization: &str) -> &'a Advice {
    optimization_report
        .advice
        .iter()
        .find(|advice| advice.optimization == optimization)
        .unwrap_or_else(|| panic!("no {optimization} in {optimization_report:#?}"))
}

#[test]
fn light_removal_saving_matches_scene_without_that_light() {
    let (report, optimization_report) =
        Project::new("World.Lamp <0 0 30> (0.002 0.002 0.002) 99").measure_optimizations();
    let (advice, report_without_light) =
        (find_advice(&optimization_report, "drop-lamp"), Project::new("").measure_optimizations().0);
    assert!((advice.saved_fraction - (1.0 - report_without_light.mean_cost / report.mean_cost)).abs() < 1e-9);
    assert_eq!((advice.name.as_deref(), advice.changed_pixel_fraction), (Some("Lamp:4"), 0.0));
}

#[test]
fn significant_light_removal_is_rejected() {
    let (_, optimization_report) =
        Project::new("World.Ambient (0 0 0) World.Lamp <0 0 30> (0.5 0.5 0.5) 999").measure_optimizations();
    assert!(optimization_report.advice.is_empty(), "{optimization_report:#?}");
    let rejected = &optimization_report.rejected[0];
    assert!(rejected.saved_fraction > 0.05, "{rejected:?}");
    assert!(rejected.changed_pixel_fraction > 0.9, "{rejected:?}");
}

#[test]
fn nearly_opaque_alpha_gets_opaque_advice() {
    let (_, optimization_report) =
        Project::with_alpha_texture(&format_alpha_cards("canopy", 6, 6.0, 1.0), |_, _| 252)
            .measure_optimizations();
    let advice = find_advice(&optimization_report, "opaque");
    assert!(advice.saved_fraction > 0.2, "{advice:?}");
    assert!(advice.mean_difference < 1.0, "{advice:?}");
}

#[test]
fn low_alpha_region_gets_alpha_mask_advice() {
    let (_, optimization_report) = Project::with_alpha_texture(
        &format_alpha_cards("leaves", 5, 6.0, 1.0),
        |x, _| if x < 8 { 255 } else { 1 },
    )
    .measure_optimizations();
    assert!(find_advice(&optimization_report, "cut-alpha").saved_fraction > 0.3);
}

#[test]
fn offscreen_alpha_cards_get_no_shadow_and_removal_advice() {
    let (_, optimization_report) =
        Project::with_alpha_texture(&format_alpha_cards("overlays", 8, 60.0, 20.0), |_, _| 1)
            .measure_optimizations();
    assert!(
        find_advice(&optimization_report, "remove").saved_fraction
            > find_advice(&optimization_report, "no-shadow").saved_fraction
    );
    assert!(
        optimization_report.advice.is_sorted_by(|left, right| left.saved_fraction >= right.saved_fraction)
    );
}

#[test]
fn low_reflectance_parallel_mirrors_get_depth_advice() {
    let format_mirror =
        |y: i32| format!("World.Polygon <-99 {y} -999> <99 {y} -999> <99 {y} 99> <-99 {y} 99>\n");
    let text = format!(
        "World.LookAt <0 0 9> World.Eye 2 World.Depth 30 World.Surface 0.5 0.6 0 1 0 1 1 (1 1 1) {}{}",
        format_mirror(-15),
        format_mirror(5)
    );
    let (_, optimization_report) = Project::new(&text).measure_optimizations();
    let advice = find_advice(&optimization_report, "depth");
    assert!(advice.text.contains("from 30 to 8"), "{advice:?}");
    assert!(advice.saved_fraction > 0.3, "{advice:?}");
    assert!(advice.is_minor_change(), "{advice:?}");
}

#[test]
fn foliage_analysis_reports_untrimmed_cost() {
    let leaf_alpha = |x: u32, y: u32| if x.min(y) >= 8 && x.max(y) < 24 { 255 } else { 0 };
    let project = Project::with_alpha_texture(&format_alpha_cards("leaves", 10, 6.0, 1.0), leaf_alpha);
    let (report, optimization_report) = measure_on_gpu(|meter| project.measure_optimizations_with(meter));
    let leaves = &optimization_report.foliage[0];
    assert!(leaves.untrimmed_cost > leaves.trimmed_cost.unwrap(), "{leaves:?}");
    assert!(optimization_report.untrimmed_mean_cost > report.mean_cost);
    assert!((leaves.card_stats.transparent_fraction - 0.75).abs() < 0.03, "{leaves:?}");
    assert!(leaves.card_stats.mean_overdraw > 5.0, "{leaves:?}");
    assert_eq!(leaves.card_stats.max_overdraw, 10);
    assert_eq!(find_advice(&optimization_report, "trim").changed_pixel_fraction, 0.0);
}

#[test]
fn savings_are_relative_to_the_reported_cost_and_trimming_is_measured_on_cut_cards() {
    let leaf_alpha = |x: u32, y: u32| if x.min(y) >= 8 && x.max(y) < 24 { 255 } else { 0 };
    let cards = format_alpha_cards("leaves", 10, 6.0, 1.0);
    let project = Project::with_alpha_texture(
        &format!("World.Lamp <0 0 30> (0.002 0.002 0.002) 99 {cards}"),
        leaf_alpha,
    );
    let (report, optimization_report) = measure_on_gpu(|meter| project.measure_optimizations_with(meter));
    let cost_without_light = Project::with_alpha_texture(&cards, leaf_alpha).measure_report().mean_cost;
    let saved_fraction = find_advice(&optimization_report, "drop-lamp").saved_fraction;
    assert!((saved_fraction - (1.0 - cost_without_light / report.mean_cost)).abs() < 1e-9);

    let Subject::Traced { scene, .. } = project.load_subject("scene.world") else { unreachable!() };
    let cut_subject = Subject::from(cut_scene(&scene, &CutOptions::default()).0);
    let settings = Settings { transparency: Transparency::InTraversal, ..Settings::new(SIZE) };
    let cut_cost = measure_on_gpu(|meter| Report::measure(meter, &cut_subject, &settings)).mean_cost;
    let (trimming, untrimmed_cost) =
        (find_advice(&optimization_report, "trim"), optimization_report.untrimmed_mean_cost);
    assert!((trimming.saved_fraction - (1.0 - cut_cost / untrimmed_cost)).abs() < 1e-9, "{trimming:?}");
    let [before, after] = [untrimmed_cost, cut_cost].map(|cost| cost / report.mean_cost);
    let text = optimization_report.to_string();
    assert!(text.contains(&format!("from {before:.2} to {after:.2} times the cost above")), "{text}");
    assert!(text.contains("`rayscope optimize`"), "{text}");
    assert!(!text.contains("per pixel"), "{text}");
}

#[test]
fn advice_can_be_canceled_between_frames() {
    let project = Project::new("World.Lamp <0 0 30> (0.1 0.1 0.1) 99");
    let on_progress = &mut |status: &str, _| {
        if status.starts_with("Measuring optimization") {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let meter =
        &mut Meter { renderer: &mut Renderer::new(&DeviceChoice::Cpu.into()).unwrap(), watch: on_progress };
    assert!(matches!(project.measure_optimizations_with(meter), Err(MeasureError::Canceled)));
}

#[test]
fn text_report_lists_most_expensive_object_first_without_control_characters() {
    let project =
        Project::with_alpha_texture(&format_alpha_cards("overlay\u{1b}[2J", 12, 60.0, 20.0), |_, _| 1);
    let text = project.run_for_stdout("cost scene.world --device cpu");
    let first_row = text.lines().skip_while(|line| !line.starts_with("Object")).nth(1).unwrap();
    assert!(first_row.contains("overlay"), "{text}");
    assert!(first_row.ends_with("line 5"), "{text}");
    assert!(text.contains("1. Remove \"overlay"), "{text}");
    assert!(!text.contains('\u{1b}'), "{text}");
}

#[test]
fn depth_advice_neither_conflicts_nor_turns_glass_black() {
    let format_pane = |y: i32| format!("World.Polygon <-99 {y} -99> <99 {y} -99> <99 {y} 99> <-99 {y} 99>\n");
    let panes: String = (-8..4).map(format_pane).collect();
    let text = format!("World.Background (1 1 1) World.Surface 0 0 1 0 0 1 1 (1 1 1) {panes}");
    let (report, optimization_report) = Project::new(&text).measure_optimizations();
    assert_eq!(report.depth_limited_count, 0);
    assert!(optimization_report.advice.iter().all(|advice| advice.optimization != "depth"));

    let (report, optimization_report) =
        Project::new(&format!("World.Depth 10 {text}")).measure_optimizations();
    assert!(report.depth_limited_count > 0);
    assert!(find_advice(&optimization_report, "depth").text.starts_with("Lower"));
    assert!(!report.to_string().contains("--max-depth"), "{report}");
}
