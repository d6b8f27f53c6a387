//! Constants that the kernels and the reference renderer must agree on.

use crate::gpu_layout::shared_constants;
use crate::scene::MAX_DEPTH;

shared_constants! {
    SHADING_CONSTANTS: f32 {
        /// Two hits at distance `t` on a ray with origin `o` are coincident within this fraction of
        /// `max|o| + t`, where `o` is relative to the scene's local origin. It is 32 `f32` ULPs.
        HIT_TOLERANCE = 1.0 / (1 << 18) as f32,
        /// A spawned ray's origin is offset by the hit tolerance plus this fraction of
        /// `SurfaceGeometry::error_scale`, to which the rounding error of the hit position is proportional.
        ORIGIN_OFFSET_SCALE = 1.0 / (1 << 21) as f32,

        /// One ray cannot blur a reflection, so over this roughness range the traced reflection fades into the
        /// prefiltered environment. Frames with several samples per pixel use the stochastic range.
        ROUGHNESS_FADE_START = 0.1,
        ROUGHNESS_FADE_END = 0.3,
        STOCHASTIC_ROUGHNESS_FADE_START = 0.3,
        STOCHASTIC_ROUGHNESS_FADE_END = 0.5,

        /// Rays from a rough lobe seldom hit an area light, so over this roughness range the light's reflection fades
        /// into the highlight from its shadow rays.
        AREA_LIGHT_FADE_START = 0.1,
        AREA_LIGHT_FADE_END = 0.2,

        /// A sampled ray's filter covers this fraction of its solid angle, because a GGX filter has long tails.
        SAMPLE_BLUR_SCALE = 0.5,
        /// The prefiltered environment is biased by about 6% of a sample's noise, so it counts as this many samples.
        PREFILTERED_SAMPLE_COUNT = 256.0,

        /// An occluder of ambient light also reflects some. Its albedo is approximated from that of the shaded
        /// surface, as `BOUNCE_BASE + BOUNCE_ALBEDO_SCALE * albedo`.
        BOUNCE_BASE = 0.15,
        BOUNCE_ALBEDO_SCALE = 0.35,

        /// Bounds a ray tree that has no maximum depth, even if its weights do not fall. Each hit divides its ray's
        /// budget among the rays that it spawns, in proportion to their weights, so at most this many rays of one
        /// depth have a budget of 1. It exceeds the reciprocal of the default cutoff, which therefore acts first
        /// wherever weights sum to at most 1.
        RAY_BUDGET = 1536.0,
        /// Avoids a division by zero at a hit that spawns only weightless rays.
        MIN_WEIGHT_SUM = 1e-20,

        /// A cluster of lights is shaded as one light if it adds at most this many times the throughput cutoff,
        /// as a fraction of the light that the point receives. The default cutoff gives 1.6%, which is below
        /// the 2% that Lightcuts found to be invisible.
        CLUSTER_FRACTION_PER_CUTOFF = 16.0,

        /// Converts a distance from the image's border to one along the ground, which is foreshortened.
        CATCHER_BORDER_SCALE = 2.0,

        /// The filter weight of a transparent texel. It is nonzero so that a transparent region has a color.
        TRANSPARENT_TEXEL_WEIGHT = 1.0 / 4096.0,

        /// Moves each octave's lattice points, where the noise is 0, away from the origin.
        NOISE_OCTAVE_SHIFT = 0.37,
        /// A shadow ray reads a pattern this far behind the surface, in units of the pattern's size.
        SHADOW_PATTERN_DEPTH = 1e-3,
        /// The length of a ray that misses. Its product with the reciprocal of any allowed length is finite.
        MAX_FOG_DISTANCE = 1e20,

        /// From the specification of Khronos PBR Neutral tone mapping.
        TONEMAP_F0 = 0.04,
        TONEMAP_COMPRESSION_START = 0.8 - TONEMAP_F0,
        TONEMAP_DESATURATION = 0.15,
        /// Avoids a division by zero in a pixel that unlit surfaces cover completely.
        TONEMAP_MIN_COVERAGE = 1e-6,
    }

    RAY_CONSTANTS: u32 {
        /// Combine a lattice point's coordinates into one hash key (Teschner et al., 2003).
        NOISE_Y_PRIME = 19_349_663,
        NOISE_Z_PRIME = 83_492_791,

        /// With no maximum depth, a ray beyond this depth is not traced and takes the background.
        DEPTH_CEILING = MAX_DEPTH,
        /// The lower ceiling for a ray with a budget below 1; see `RAY_BUDGET`.
        UNBUDGETED_DEPTH = 10,

        /// The ambient occlusion ray is selected among this many samples each of the BSDF and of the environment.
        AMBIENT_CANDIDATE_PAIRS = 2,
        /// The fractional parts of two irrational numbers, in fixed point.
        GOLDEN_RATIO_STEP = 0x9e37_79b9,
        SILVER_RATIO_STEP = 0x6a09_e667,

        /// A hit's priority holds its class, then whether it is a front face, then the primitive's index.
        PRIORITY_CLASS_SHIFT = 30,
        FRONT_FACE_PRIORITY = 1 << 29,

        /// The shadow catcher's rays toward the sky, per sample. Its shadow is a ratio of sums over them, whose
        /// bias falls with their number.
        CATCHER_SKY_RAY_COUNT = 8,
        /// In a scene with at most this many lights, each casts a strong shadow, whose penumbra needs more rays.
        CATCHER_MAX_KEY_LIGHTS = 3,
        CATCHER_RAYS_PER_KEY_LIGHT = 4,
    }

    PATH_CONSTANTS: f32 {
        /// Russian roulette continues a path with the probability of its throughput times this. Values from 3
        /// to 6 give the least error at equal time in closed rooms.
        ROULETTE_SCALE = 3.5,
        /// From `UNBUDGETED_DEPTH` on. It ends paths between surfaces that absorb nothing.
        MAX_SURVIVAL_PROBABILITY = 0.95,
        /// In a classic scene with ambient light, traced light replaces this fraction of it. Those scenes are lit to
        /// fill the display range without indirect light, and their colors are gamma-encoded albedos, which are too high.
        CLASSIC_BOUNCE_SCALE = 0.5,
        /// The mean squared distance of a cluster's lights from its center, relative to its squared radius.
        CLUSTER_SPREAD = 0.5,
        /// Added to a lamp's cosine in its weight, because a highlight does not vanish at grazing incidence.
        MIN_LAMP_COSINE = 0.05,
        /// The environment's weight per unit of power. A uniform environment has a radiance of `power / (4 pi)`.
        ENVIRONMENT_WEIGHT_SCALE = 0.08,
        /// Shortens a shadow ray, so that an emitter does not occlude its own sample.
        EMITTER_DISTANCE_SCALE = 0.9999,
        /// In radians. Glass that deflects a ray less is a pane, through which the environment is sampled.
        MAX_PANE_DEVIATION = 0.002,
        MAX_RANDOM_NUMBER = 1.0 - f32::EPSILON / 2.0,
    }

    // Added to the number of lamps, these index the other targets of shadow rays. Ambient occlusion has offset 0.
    LIGHT_OFFSETS: u32 {
        ENVIRONMENT_LIGHT_OFFSET = 1,
        EMITTER_LIGHT_OFFSET = 2,
        LIGHT_OFFSET_COUNT = 3,
    }

    SECTOR_CONSTANTS: f32 {
        /// In Doom, a surface is brighter by this divided by its depth, in colormaps.
        DIMINISHING_DISTANCE = 1280.0,
        /// The limit of that term on walls and sprites.
        MAX_WALL_PROXIMITY = 23.0,
        /// A wall whose normal has a smaller component is parallel to an axis, and one level darker or brighter.
        AXIS_TOLERANCE = 1e-5,

        SKY_COLUMNS_PER_RADIAN = 1024.0 / std::f32::consts::TAU,
        SKY_HORIZON_ROW = 100.0,
        /// 160 rows per unit of slope in map units, whose heights are scaled by 1.2.
        SKY_ROWS_PER_SLOPE = 160.0 / 1.2,
        /// Further from the view axis than this cosine, the sky is a cylinder.
        MIN_SKY_COSINE = 0.5,
        /// Above and below its texture, the sky fades into the background over this many rows.
        SKY_FADE_ROWS = 48.0,
    }

    RAYCAST_CONSTANTS: f32 {
        /// In cells.
        MAX_DISTANCE = 1e7,
        /// A smaller fraction of a color is not visible in an 8-bit channel.
        MIN_TRANSMITTANCE = 1.0 / 1024.0,
        /// Walls that face east or west are darker, so that corners are visible without lights.
        SIDE_BRIGHTNESS = 0.78,
        /// In UV units. A texture with texels this small or smaller is interpolated bilinearly.
        MIN_FILTER_WIDTH = 1.0 / 256.0,
    }

    DEPTH_BIASES: f64 {
        /// Surfaces through a cell's center may be coplanar. Scaling their distances by these factors orders them.
        SPRITE_DEPTH_BIAS = 0.99999,
        GLASS_DEPTH_BIAS = 0.99998,
    }

    // Stream IDs for `derive_seed`. The kernel also uses them as ray kinds.
    STREAM_IDS: u32 {
        STREAM_PRIMARY = 0,
        STREAM_REFLECTED = 1,
        STREAM_REFRACTED = 2,
        STREAM_CONTINUED = 3,
        STREAM_MICROFACET = 4,
        /// Light `n` uses this ID plus `n`, and ambient occlusion uses the ID after the last light's.
        STREAM_FIRST_LIGHT = 5,
        /// A path vertex samples only one light, so it reuses the IDs of the others. `STREAM_SCATTERED` is also the
        /// kind of a ray from a non-delta lobe, and so precedes those of shadow rays.
        STREAM_SCATTERED = STREAM_MICROFACET,
        STREAM_LIGHT_SELECTION = STREAM_FIRST_LIGHT + 1,
        STREAM_COVERAGE = STREAM_FIRST_LIGHT + 2,
        STREAM_NEXT_VERTEX = STREAM_FIRST_LIGHT + 3,
    }
}
