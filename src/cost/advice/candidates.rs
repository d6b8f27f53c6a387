//! Selects the optimizations that apply to a report, and describes each for the user.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::cost::format::format_percent;
use crate::cost::{Advice, FoliageCost, Report, Row, SHARED_ROW_NAME};
use crate::frame::Settings;
use crate::geometry::constants::UNBUDGETED_DEPTH;
use crate::maze::{DEFAULT_FOG, Fog, Maze};
use crate::optimize::Optimization;
use crate::render::Subject;
use crate::scene::{AlphaMode, Emitter, Falloff, Lamp, Scene, Surface};

/// Each candidate costs one frame, and possibly a BVH build.
pub(super) const MAX_CANDIDATES_PER_KIND: usize = 3;
/// Rows below this fraction of the frame's cost get no candidates.
const MIN_COST_FRACTION: f64 = 0.02;
/// From this fraction of the frame's cost, removal is tried even for a visible object.
const DOMINANT_COST_FRACTION: f64 = 0.25;
const MIN_OPAQUE_MEAN_ALPHA: f64 = 0.85;
const MAX_REMOVABLE_REFLECTANCE: f32 = 0.25;
/// The maximum `Advice::mean_difference`, from 0 to 255, for the removal of a light.
const MAX_REMOVABLE_LIGHT_CONTRIBUTION: f64 = 10.0;
const CANDIDATE_CUTOFFS: [f32; 2] = [0.02, 0.1];

pub(super) struct Candidate {
    pub optimization: Optimization,
    /// `None` for a setting.
    pub target_name: Option<String>,
    pub description: String,
    /// Rejects a removal whose measured change to the image is too large.
    pub is_acceptable: fn(&Advice) -> bool,
}

/// Each returned sequence is one optimization at increasing strength.
pub(super) fn generate_candidates(
    subject: &Subject,
    settings: &Settings,
    report: &Report,
    foliage: &[FoliageCost],
) -> Vec<Vec<Candidate>> {
    let (scene, camera) = match subject {
        Subject::Traced { scene, camera } => (scene, camera),
        Subject::Raycast { maze, .. } => return vec![generate_fog_candidates(maze)],
    };
    let standalone_candidates = [
        generate_light_candidates(scene, camera.look_at, report),
        generate_reflection_candidates(scene, report),
        generate_alpha_candidates(scene, report, foliage),
        generate_object_candidates(scene, report),
    ];
    let mut candidate_sequences: Vec<Vec<Candidate>> =
        standalone_candidates.into_iter().flatten().map(|candidate| vec![candidate]).collect();
    if report.rays.reflection + report.rays.refraction > 0 {
        candidate_sequences.extend([
            generate_cutoff_candidates(settings.throughput_cutoff),
            generate_depth_candidates(settings.max_depth.or(scene.max_depth)),
        ]);
    }
    candidate_sequences.retain(|sequence| !sequence.is_empty());
    candidate_sequences
}

pub(super) fn create_scene_candidate(
    name: &str,
    optimization: Optimization,
    description: String,
) -> Candidate {
    Candidate { optimization, target_name: Some(name.into()), description, is_acceptable: |_| true }
}

fn create_settings_candidate(optimization: Optimization, description: String) -> Candidate {
    Candidate { optimization, target_name: None, description, is_acceptable: |_| true }
}

fn generate_alpha_candidates(scene: &Scene, report: &Report, foliage: &[FoliageCost]) -> Vec<Candidate> {
    let mut visited_materials = BTreeSet::new();
    let expensive_foliage =
        foliage.iter().filter(|entry| entry.untrimmed_cost >= MIN_COST_FRACTION * report.mean_cost);
    let candidates = expensive_foliage.filter(|entry| visited_materials.insert(entry.material_index)).filter_map(|foliage| {
        let (material, name, card_stats) = (foliage.material_index, &foliage.material, foliage.card_stats);
        let is_blended = scene.materials[material].alpha_mode == AlphaMode::Blend;
        if card_stats.mean_alpha >= MIN_OPAQUE_MEAN_ALPHA {
            let description =
                format!("Set alphaMode of \"{name}\" to OPAQUE; its mean alpha is {}", format_percent(card_stats.mean_alpha));
            Some(create_scene_candidate(name, Optimization::MakeOpaque { material }, description))
        } else if is_blended && scene.materials[material].alpha_map().is_some() && card_stats.translucent_fraction > 0.0 {
            let translucent_percent = format_percent(card_stats.translucent_fraction);
            let description =
                format!("Set alphaMode of \"{name}\" to MASK with alphaCutoff 0.5; {translucent_percent} of its area is blended");
            Some(create_scene_candidate(name, Optimization::UseAlphaMask { material }, description))
        } else {
            None
        }
    });
    candidates.take(MAX_CANDIDATES_PER_KIND).collect()
}

/// An opaque object terminates shadow rays early, so disabling shadows saves cost only if rays continue
/// through it.
fn generate_object_candidates(scene: &Scene, report: &Report) -> Vec<Candidate> {
    let is_expensive =
        |row: &&Row| row.name != SHARED_ROW_NAME && row.share >= MIN_COST_FRACTION && scene.grid.is_none();
    let expensive_rows = report.blame.objects.iter().filter(is_expensive);
    let mut candidates = Vec::new();
    for row in expensive_rows
        .filter(|row| row.hit_count == 0 || row.work.continued > 0)
        .take(MAX_CANDIDATES_PER_KIND)
    {
        let (name, collect_objects) =
            (&row.name, || row.attribution_keys.iter().filter_map(|key| key.object).collect());
        let mut materials = row.attribution_keys.iter().filter_map(|key| scene.materials.get(key.material?));
        if row.work.continued > 0 && report.rays.shadow > 0 && materials.any(|material| material.casts_shadow)
        {
            candidates.push(create_scene_candidate(
                name,
                Optimization::DisableShadows { objects: collect_objects() },
                format!("Disable shadow casting for \"{name}\""),
            ));
        }
        let create_removal = |reason| {
            create_scene_candidate(
                name,
                Optimization::RemoveObjects { objects: collect_objects() },
                format!("Remove \"{name}\"{reason}"),
            )
        };
        if row.hit_count == 0 {
            candidates.push(create_removal("; only its shadow is visible"));
        } else if row.share >= DOMINANT_COST_FRACTION {
            candidates.push(Candidate { is_acceptable: Advice::is_minor_change, ..create_removal("") });
        }
    }
    candidates
}

fn generate_reflection_candidates(scene: &Scene, report: &Report) -> Vec<Candidate> {
    let spawning_rows =
        report.blame.materials.iter().filter(|row| row.secondary_ray_fraction >= MIN_COST_FRACTION);
    let candidates = spawning_rows.filter_map(|row| {
        let material = row.attribution_keys.iter().find_map(|key| key.material)?;
        let Surface::BlinnPhong(blinn_phong) = scene.materials[material].surface else { return None };
        let description = format!(
            "Remove the weak reflection of \"{}\"; its mirror value is {}",
            row.name, blinn_phong.mirror
        );
        (blinn_phong.mirror > 0.0 && blinn_phong.mirror <= MAX_REMOVABLE_REFLECTANCE).then(|| {
            create_scene_candidate(&row.name, Optimization::RemoveReflection { material }, description)
        })
    });
    candidates.take(MAX_CANDIDATES_PER_KIND).collect()
}

/// Proposes removing the dimmest lights first, and never the brightest.
fn generate_light_candidates(scene: &Scene, look_at: Vec3, report: &Report) -> Vec<Candidate> {
    let mut lights: Vec<_> =
        report.blame.lights.iter().filter_map(|row| Some((row.light_index?, row))).collect();
    let estimate_intensity =
        |light_index: usize| estimate_light_intensity(&scene.lamps[light_index], look_at);
    lights.sort_by(|left, right| estimate_intensity(left.0).total_cmp(&estimate_intensity(right.0)));
    lights.pop();
    let expensive_lights =
        lights.into_iter().filter(|(_, row)| row.fraction >= MIN_COST_FRACTION).take(MAX_CANDIDATES_PER_KIND);
    let candidates = expensive_lights.map(|(light_index, row)| {
        create_scene_candidate(
            &row.name,
            Optimization::RemoveLight { light_index },
            format!("Remove the light \"{}\"", row.name),
        )
    });
    candidates
        .map(|candidate| Candidate {
            is_acceptable: |advice| advice.mean_difference <= MAX_REMOVABLE_LIGHT_CONTRIBUTION,
            ..candidate
        })
        .collect()
}

/// A rough estimate, used only to order the candidates.
fn estimate_light_intensity(light: &Lamp, point: Vec3) -> f32 {
    light.color.max_element()
        * match light.emitter {
            Emitter::Point { position, falloff: Falloff::Exponential(half_distance), .. } => {
                (-position.distance(point) / half_distance).exp2()
            }
            Emitter::Point { position, falloff: Falloff::InverseSquare, .. } => {
                position.distance_squared(point).recip()
            }
            _ => 1.0,
        }
}

fn generate_depth_candidates(current_depth: Option<u32>) -> Vec<Candidate> {
    // A maximum depth disables the ray budget, so one above `UNBUDGETED_DEPTH` could add exponentially many rays.
    let lower_depths =
        [32, 16, 8, 5, 3, 2].into_iter().filter(|&depth| depth < current_depth.unwrap_or(UNBUDGETED_DEPTH));
    let create_candidate = |depth| {
        let optimization = Optimization::SetMaxDepth(depth);
        match current_depth {
            Some(current_depth) => create_settings_candidate(
                optimization,
                format!("Lower the maximum depth from {current_depth} to {depth} (--max-depth {depth})"),
            ),
            // A new limit can turn clear glass black.
            None => Candidate {
                is_acceptable: Advice::is_minor_change,
                ..create_settings_candidate(
                    optimization,
                    format!("Limit the depth to {depth} (--max-depth {depth})"),
                )
            },
        }
    };
    lower_depths.map(create_candidate).collect()
}

fn generate_cutoff_candidates(current_cutoff: f32) -> Vec<Candidate> {
    let higher_cutoffs = CANDIDATE_CUTOFFS.into_iter().filter(|&cutoff| cutoff > current_cutoff);
    let describe_change = |cutoff| format!("Raise the throughput cutoff to {cutoff} (--cutoff {cutoff})");
    higher_cutoffs
        .map(|cutoff| create_settings_candidate(Optimization::SetCutoff(cutoff), describe_change(cutoff)))
        .collect()
}

/// The raycaster terminates a ray where the fog becomes opaque, so denser fog saves grid steps.
fn generate_fog_candidates(maze: &Maze) -> Vec<Candidate> {
    let denser_fog =
        maze.fog.map_or(DEFAULT_FOG, |fog| Fog { half_distance: fog.half_distance / 2.0, ..fog });
    let description = format!(
        "Limit the view distance with fog that reaches 50% opacity at {} cells",
        denser_fog.half_distance
    );
    vec![create_settings_candidate(Optimization::SetFog(denser_fog), description)]
}
