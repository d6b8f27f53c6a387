//! Every kernel validates, translates for every backend, and has the same struct layouts as the host.

use std::collections::BTreeSet;
use std::sync::Arc;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::DeviceType;

use crate::frame::{DebugView, Settings};
use crate::gpu::raytrace::variant::StackSizes;
use crate::gpu::shader::{Shader, include_wgsl};
use crate::gpu::{DeviceProfile, comparison, denoise, film, highlight, raycast, raytrace};
use crate::gpu_layout::StructLayout;
use crate::gpu_scene::GpuScene;
use crate::scene::Scene;
use crate::test_scenes::random;
use crate::test_support::create_gpu_renderer;

/// The variants of one kernel, and the host structs that it declares.
struct ShaderVariants {
    variants: Vec<Shader>,
    layouts: Vec<StructLayout>,
}

fn build_tracer_variant(scene: Scene, settings: &Settings) -> Shader {
    raytrace::variant::build_shader(
        &GpuScene::new(&Arc::new(scene), true, 1 << 27, None),
        Default::default(),
        settings,
        StackSizes::default(),
        &DeviceProfile::select(DeviceType::DiscreteGpu, "").unwrap(),
    )
}

/// Starts from the variant of an empty scene and from that of a scene with every feature.
fn build_tracer_variants() -> ShaderVariants {
    let build_variant = |scene| build_tracer_variant(scene, &Settings::new([1, 1]));
    let bases = vec![build_variant(Scene::default()), build_variant(random::generate_scene(3))];
    flip_constants(bases, raytrace::collect_layouts())
}

fn build_debug_view_variants() -> ShaderVariants {
    let settings = Settings { debug_view: Some(DebugView::Bvh), ..Settings::new([1, 1]) };
    let variants =
        [Scene::default(), random::generate_scene(3)].map(|scene| build_tracer_variant(scene, &settings));
    let mut layouts = raytrace::collect_layouts();
    layouts.push(raytrace::debug_view::DebugUniforms::layout());
    ShaderVariants { variants: variants.into(), layouts }
}

/// There are too many boolean constants to test every combination, so each is flipped alone.
fn flip_constants(mut variants: Vec<Shader>, layouts: Vec<StructLayout>) -> ShaderVariants {
    for base in variants.clone() {
        for line in base.source.lines().filter(|line| line.starts_with("const ")) {
            let flipped = if line.ends_with("= true;") {
                line.replace("true", "false")
            } else {
                line.replace("= false;", "= true;")
            };
            if flipped != line {
                let mut variant = base.clone();
                variant.source = base.source.replace(line, &flipped);
                variants.push(variant);
            }
        }
    }
    ShaderVariants { variants, layouts }
}

fn collect_shader_variants() -> Vec<ShaderVariants> {
    vec![
        flip_constants(vec![raycast::build_cast_shader(Default::default())], raycast::collect_layouts()),
        flip_constants(vec![raycast::build_shade_shader(Default::default())], raycast::collect_layouts()),
        flip_constants(vec![film::build_shader(Default::default())], film::collect_layouts()),
        flip_constants(vec![comparison::build_shader()], vec![comparison::ComparisonUniforms::layout()]),
        flip_constants(vec![highlight::build_shader()], vec![highlight::HighlightUniforms::layout()]),
        flip_constants(vec![denoise::build_shader(Default::default())], denoise::collect_layouts()),
        build_tracer_variants(),
        build_debug_view_variants(),
        ShaderVariants {
            variants: vec![Shader::new("present", &include_wgsl!["present"])],
            layouts: Vec::new(),
        },
    ]
}

fn parse_shader(shader: &Shader) -> naga::Module {
    naga::front::wgsl::parse_str(&shader.source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&shader.source)))
}

#[test]
fn every_variant_is_valid_and_translates_to_hlsl_and_msl() {
    let variants: Vec<Shader> =
        collect_shader_variants().into_iter().flat_map(|variant_set| variant_set.variants).collect();
    let list_entry_points =
        |shader| parse_shader(shader).entry_points.into_iter().map(move |entry| (shader, entry.name));
    for (shader, entry_point) in variants.iter().flat_map(list_entry_points) {
        let module = shader.build_module(&entry_point).unwrap();
        let info =
            Validator::new(ValidationFlags::all(), Capabilities::SHADER_FLOAT16_IN_FLOAT32).validate(&module);
        let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&shader.source)));
        let mut hlsl_source = String::new();
        let translated = hlsl::Writer::new(&mut hlsl_source, &Default::default(), &Default::default())
            .write(&module, &info, None);
        assert!(translated.unwrap().entry_point_names.iter().all(Result::is_ok));
        let options = msl::Options { lang_version: (2, 0), ..Default::default() };
        let (_, translated) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(translated.entry_point_names.iter().all(Result::is_ok));
    }
}

fn assert_layout(module: &naga::Module, host_layout: &StructLayout) {
    let counterpart =
        module.types.iter().find(|(_, wgsl_type)| wgsl_type.name.as_deref() == Some(host_layout.name));
    let Some(naga::TypeInner::Struct { members, span }) =
        counterpart.map(|(_, counterpart)| &counterpart.inner)
    else {
        panic!("the kernel has no struct {}", host_layout.name)
    };
    let get_member_size =
        |member: &naga::StructMember| module.types[member.ty].inner.size(module.to_ctx()) as usize;
    let fields = members
        .iter()
        .map(|member| (member.name.as_deref().unwrap(), member.offset as usize, get_member_size(member)));
    let unpadded = host_layout.fields.iter().copied().filter(|(name, ..)| !name.starts_with('_'));
    assert_eq!(
        (fields.collect::<Vec<_>>(), *span as usize),
        (unpadded.collect(), host_layout.size),
        "{}",
        host_layout.name
    );
}

#[test]
fn host_struct_layouts_match_wgsl() {
    for variant_set in collect_shader_variants() {
        let module = parse_shader(&variant_set.variants[0]);
        variant_set.layouts.iter().for_each(|layout| assert_layout(&module, layout));

        let host_names: BTreeSet<&str> = variant_set.layouts.iter().map(|layout| layout.name).collect();
        for (_, uniform) in
            module.global_variables.iter().filter(|(_, global)| global.space == naga::AddressSpace::Uniform)
        {
            let Some(name) = module.types[uniform.ty].name.as_deref() else { continue };
            assert!(host_names.contains(name), "no host layout is checked for {name}");
        }
    }
}

#[test]
fn compile_error_reports_file_and_line() {
    let renderer = create_gpu_renderer();
    // A syntax error, an unknown identifier, and an error that only validation finds.
    for statement in ["value = ;", "value = missing;", "value = vec2f(value) + vec3f(value);"] {
        let broken_source = format!("var<private> value: f32;\nfn broken() {{\n    {statement}\n}}\n");
        let files = [
            ("first.wgsl", "// Line 1\n// Line 2\n"),
            ("second.wgsl", &broken_source),
            ("third.wgsl", "@compute @workgroup_size(1) fn main() { broken(); }"),
        ];
        let error =
            renderer.gpu().unwrap().create_pipeline(&Shader::new("test", &files), "main").err().unwrap();
        assert!(error.to_string().starts_with("shader compilation failed: second.wgsl:3:13: "), "{error}");
    }
}
