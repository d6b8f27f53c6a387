//! The glTF material extensions, compared with equivalent files.

use glam::Vec3;
use rayscope::frame::Settings;
use rayscope::scene::{Camera, Lamp, Scene, ToneMapping};
use serde_json::{Value, json};

use crate::common::render_on_cpu;
use crate::fixtures::*;
use crate::writers::SQUARE;

/// The only texel of texture 0. Its channels are 0.2, 0.6, 0.8 and 0.4 if they are linear.
const TEXEL: [u8; 4] = [51, 153, 204, 102];
const DECODED_SRGB: [f32; 3] = [0.0331, 0.3185, 0.6038];

/// Loads `SQUARE` with `extensions` on a dark dielectric. Any warning is an error.
fn load_material(extensions: &Value) -> Scene {
    let directory = TestDirectory::new();
    directory.write_image("texel.png", &[TEXEL]);
    let gltf = SQUARE.to_gltf().with(|gltf| {
        gltf.add_texture("texel.png");
        let uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
        gltf.primitive_mut()["attributes"]["TEXCOORD_0"] = gltf.add_float_accessor(&uvs).into();
        let base =
            json!({"baseColorFactor": [0.1, 0.1, 0.1, 1], "metallicFactor": 0, "roughnessFactor": 0.3});
        gltf.json["materials"][0] = json!({"pbrMetallicRoughness": base, "extensions": extensions});
        gltf.json["extensionsUsed"] = extensions.as_object().unwrap().keys().cloned().collect();
    });
    directory.load_scene("square.glb", gltf.to_glb())
}

/// Returns the radiance at the center of the square, under an oblique lamp and ambient light.
fn compute_radiance(extensions: &Value) -> Vec3 {
    let scene = load_material(extensions);
    let center = scene.compute_tight_bounds().center();
    let scene = Scene {
        camera: Camera { eye: center + Vec3::new(3.0, 1.0, 2.0), look_at: center, ..Camera::default() },
        lamps: vec![Lamp::sun("sun", Vec3::new(-0.6, -0.5, 0.6).normalize(), Vec3::ONE)],
        ambient: Vec3::ONE,
        background: Vec3::ONE,
        tone_mapping: ToneMapping::Linear { exposure: 1.0 },
        ..scene
    };
    let settings = Settings { should_store_radiance: true, ..Settings::new([1, 1]) };
    render_on_cpu(&scene.into(), &settings).radiance.unwrap()[0]
}

#[test]
fn textures_equal_factors_from_their_specified_channels() {
    let texture = json!({"index": 0});
    let cases = [
        (
            "specular",
            json!({"specularTexture": texture, "specularColorTexture": texture}),
            json!({"specularFactor": 0.4, "specularColorFactor": DECODED_SRGB}),
        ),
        (
            "clearcoat",
            json!({
                "clearcoatFactor": 1, "clearcoatTexture": texture, "clearcoatRoughnessFactor": 0.5, "clearcoatRoughnessTexture": texture,
            }),
            json!({"clearcoatFactor": 0.2, "clearcoatRoughnessFactor": 0.3}),
        ),
        (
            "sheen",
            json!({
                "sheenColorFactor": [1, 1, 1], "sheenColorTexture": texture, "sheenRoughnessFactor": 1, "sheenRoughnessTexture": texture,
            }),
            json!({"sheenColorFactor": DECODED_SRGB, "sheenRoughnessFactor": 0.4}),
        ),
        (
            "anisotropy",
            json!({"anisotropyStrength": 1, "anisotropyRotation": 0.5, "anisotropyTexture": texture}),
            json!({"anisotropyStrength": 0.8, "anisotropyRotation": 0.5 + 0.2_f32.atan2(-0.6)}),
        ),
        (
            "iridescence",
            json!({"iridescenceFactor": 1, "iridescenceTexture": texture, "iridescenceThicknessTexture": texture}),
            json!({"iridescenceFactor": 0.2, "iridescenceThicknessMaximum": 280, "iridescenceIor": 1.3}),
        ),
        (
            "diffuse_transmission",
            json!({
                "diffuseTransmissionFactor": 1, "diffuseTransmissionTexture": texture, "diffuseTransmissionColorTexture": texture,
            }),
            json!({"diffuseTransmissionFactor": 0.4, "diffuseTransmissionColorFactor": DECODED_SRGB}),
        ),
        (
            "pbrSpecularGlossiness",
            json!({"glossinessFactor": 0.5, "specularGlossinessTexture": texture}),
            json!({"glossinessFactor": 0.2, "specularFactor": DECODED_SRGB}),
        ),
    ];
    let plain = compute_radiance(&json!({}));
    for (name, textured, untextured) in cases {
        let [actual, expected] = [textured, untextured]
            .map(|parameters| compute_radiance(&json!({format!("KHR_materials_{name}"): parameters})));
        assert!(actual.abs_diff_eq(expected, 5e-4), "{name}: {actual}, expected {expected}");
        assert!(!actual.abs_diff_eq(plain, 2e-3), "{name} has no effect");
    }
}

#[test]
fn specular_glossiness_equals_specular_with_zero_ior() {
    let glossiness = json!({"KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [0.1, 0.1, 0.1, 1], "specularFactor": [0.9, 0.6, 0.2], "glossinessFactor": 0.7,
    }});
    let specular = json!({"KHR_materials_ior": {"ior": 0}, "KHR_materials_specular": {"specularColorFactor": [0.9, 0.6, 0.2]}});
    assert_near(compute_radiance(&glossiness), compute_radiance(&specular));
}

#[test]
fn extreme_parameters_give_finite_radiance() {
    for value in [-1e30, 0.0, 1e-30, 1e30] {
        let extensions = json!({
            "KHR_materials_ior": {"ior": value},
            "KHR_materials_transmission": {"transmissionFactor": 0.5},
            "KHR_materials_volume": {"thicknessFactor": 1},
            "KHR_materials_dispersion": {"dispersion": value},
            "KHR_materials_specular": {"specularColorFactor": [value, 1, 0]},
            "KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": value},
            "KHR_materials_sheen": {"sheenColorFactor": [1, value, 0], "sheenRoughnessFactor": value},
            "KHR_materials_anisotropy": {"anisotropyStrength": value, "anisotropyRotation": value},
            "KHR_materials_iridescence": {"iridescenceFactor": 1, "iridescenceIor": value, "iridescenceThicknessMaximum": value},
        });
        let radiance = compute_radiance(&extensions);
        assert!(radiance.is_finite(), "value {value}: {radiance}");
    }
}
