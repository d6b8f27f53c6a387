//! Prefiltering and sampling, against closed forms and numerical integration.

use fastrand::Rng;

use super::*;

const SUN_RADIANCE: f32 = 1e5;

fn create_light(map: EnvironmentMap) -> EnvironmentLight {
    EnvironmentLight::new(&Scene { environment: Some(Environment::new(map).into()), ..Scene::default() })
        .unwrap()
}

fn generate_direction(rng: &mut Rng) -> DVec3 {
    let z = 2.0 * rng.f64() - 1.0;
    (DVec2::from_angle(TAU * rng.f64()) * (1.0 - z * z).sqrt()).extend(z)
}

/// A map of any size up to `max_width`, of which half is black.
fn generate_map(rng: &mut Rng, max_width: u32) -> EnvironmentMap {
    let (width, height) = (rng.u32(1..=max_width), rng.u32(1..=max_width / 2));
    let generate_texel = |index| Vec3::new(rng.f32(), rng.f32(), 1.0) * f32::from(index == 0 || rng.bool());
    EnvironmentMap { width, height, texels: (0..width * height).map(generate_texel).collect() }
}

/// The points of a regular grid in the unit square.
fn generate_grid(side: u32) -> impl Iterator<Item = DVec2> {
    (0..side * side)
        .map(move |index| (DVec2::new((index % side).into(), (index / side).into()) + 0.5) / f64::from(side))
}

/// Integrates over the sphere by the midpoint rule.
fn integrate_sphere(side: u32, integrand: impl Fn(DVec3) -> f64) -> f64 {
    let evaluate = |uv: DVec2| {
        let (sine, z) = (uv.y * PI).sin_cos();
        integrand((DVec2::from_angle(TAU * uv.x) * sine).extend(z)) * sine
    };
    generate_grid(side).map(evaluate).sum::<f64>() * TAU * PI / f64::from(side * side)
}

/// The GGX distribution at the half vector times the cosine, normalized over the sphere.
fn create_lobe(roughness: f64) -> impl Fn(f64) -> f64 {
    const STEP_COUNT: u32 = 20_000;
    let alpha_squared = roughness.powi(4);
    let evaluate =
        move |cosine: f64| cosine.max(0.0) / ((1.0 + cosine) / 2.0 * (alpha_squared - 1.0) + 1.0).powi(2);
    let step = PI / 2.0 / f64::from(STEP_COUNT);
    let angles = (0..STEP_COUNT).map(|index| (f64::from(index) + 0.5) * step);
    let integral: f64 = angles.map(|angle| evaluate(angle.cos()) * TAU * angle.sin() * step).sum();
    move |cosine| evaluate(cosine) / integral
}

#[track_caller]
fn assert_relative_error(actual: f64, expected: f64, tolerance: f64, context: impl std::fmt::Debug) {
    assert!((actual / expected - 1.0).abs() <= tolerance, "{actual}, expected {expected}: {context:?}");
}

#[test]
fn uniform_map_of_any_size_stays_uniform() {
    let mut rng = Rng::with_seed(1);
    for [width, height] in [[1, 1], [2, 7], [37, 5], [100, 90]] {
        let light = create_light(EnvironmentMap {
            width,
            height,
            texels: vec![Vec3::splat(3.0); (width * height) as usize],
        });
        for _ in 0..200 {
            let radiance = light.evaluate_radiance(generate_direction(&mut rng), rng.f32());
            assert_relative_error(radiance.x.into(), 3.0, 1e-4, [width, height]);
        }
    }
}

#[test]
fn irradiance_of_linear_map_matches_closed_form() {
    let gradient = Vec3::new(0.48, -0.6, 0.64);
    let light =
        create_light(EnvironmentMap::from_fn(64, |direction| Vec3::splat(1.0 + direction.dot(gradient))));
    let mut rng = Rng::with_seed(2);
    for normal in [DVec3::Z, DVec3::NEG_Z].into_iter().chain((0..200).map(|_| generate_direction(&mut rng))) {
        let expected = 1.0 + 2.0 / 3.0 * normal.dot(gradient.into());
        assert_relative_error(light.evaluate_radiance(normal, 1.0).x.into(), expected, 0.01, normal);
    }
}

#[test]
fn prefiltered_map_matches_numerical_integration() {
    let mut rng = Rng::with_seed(3);
    let light = create_light(generate_map(&mut rng, 24));
    for roughness in [0.3, 0.4, 0.5, 0.65, 0.8, 1.0] {
        let (lobe, axis) = (create_lobe(roughness), generate_direction(&mut rng));
        let expected = integrate_sphere(128, |direction| {
            lobe(axis.dot(direction)) * f64::from(light.evaluate_radiance(direction, 0.0).z)
        });
        assert_relative_error(
            light.evaluate_radiance(axis, roughness as f32).z.into(),
            expected,
            0.04,
            roughness,
        );
    }
}

/// Each channel has a sun of one texel: at the pole, at the seam and in between.
#[test]
fn small_sun_is_spread_into_ggx_lobe() {
    let mut map = EnvironmentMap::from_fn(1024, |_| Vec3::ZERO);
    let sun_indices = [300, 256 * 1024, 130 * 1024 + 701];
    (0..3).for_each(|channel| map.texels[sun_indices[channel] as usize][channel] = SUN_RADIANCE);
    let suns =
        sun_indices.map(|index| (map.texel_to_direction(index), map.compute_solid_angle(index / 1024)));
    let (light, mut rng) = (create_light(map), Rng::with_seed(4));
    // The roughness of each level, and two that are interpolated between levels.
    let levels = (0..7).map(|level| (0.5_f64.powf(f64::from(level) / 2.0), 0.01 + 0.045 * f64::from(level)));
    for (roughness, tolerance) in levels.chain([(0.6, 0.2), (0.1, 0.4)]) {
        let lobe = create_lobe(roughness);
        for (channel, (to_sun, solid_angle)) in suns.into_iter().enumerate().cycle().take(1500) {
            let spread = (roughness * roughness * 20.0 * rng.f64()).min(0.9);
            let direction = (to_sun.as_dvec3() + generate_direction(&mut rng) * spread).normalize();
            let expected =
                lobe(direction.dot(to_sun.as_dvec3().normalize())) * f64::from(SUN_RADIANCE * solid_angle);
            let actual = f64::from(light.evaluate_radiance(direction, roughness as f32)[channel]);
            assert_relative_error(actual, expected, tolerance, (roughness, direction));
        }
    }
}

#[test]
fn samples_follow_pdf_which_integrates_to_one() {
    for seed in 0..6 {
        let mut rng = Rng::with_seed(seed);
        let scene = Scene {
            environment: Some(Environment::new(generate_map(&mut rng, 12)).into()),
            up: generate_direction(&mut rng).as_vec3(),
            environment_rotation: 360.0 * rng.f32(),
            environment_intensity: 0.5,
            ..Scene::default()
        };
        let (light, axis) = (EnvironmentLight::new(&scene).unwrap(), generate_direction(&mut rng));
        assert_relative_error(
            integrate_sphere(128, |direction| light.compute_pdf(direction)),
            1.0,
            0.01,
            seed,
        );
        let weight = |direction: DVec3| (3.0 * direction.dot(axis)).exp();
        let sample_mean =
            generate_grid(96).map(|u| weight(light.sample_direction(u).direction)).sum::<f64>() / 96.0 / 96.0;
        let expected = integrate_sphere(128, |direction| weight(direction) * light.compute_pdf(direction));
        assert_relative_error(sample_mean, expected, 0.015, seed);
    }
}

#[test]
fn every_sample_of_small_sun_has_its_power() {
    let mut map = EnvironmentMap::from_fn(128, |_| Vec3::ZERO);
    map.texels[20 * 128] = Vec3::splat(SUN_RADIANCE);
    let expected = f64::from(SUN_RADIANCE * map.compute_solid_angle(20));
    let light = create_light(map);
    for sample in generate_grid(16).map(|u| light.sample_direction(u)) {
        assert_relative_error(f64::from(sample.radiance.x) / sample.pdf, expected, 0.02, sample.direction);
    }
}

#[test]
fn black_map_has_zero_pdf() {
    let light = create_light(EnvironmentMap::from_fn(4, |_| Vec3::ZERO));
    for u in [DVec2::ZERO, DVec2::splat(0.5), DVec2::ONE] {
        let sample = light.sample_direction(u);
        assert_eq!((sample.radiance, sample.pdf, sample.direction.is_normalized()), (Vec3::ZERO, 0.0, true));
    }
}
