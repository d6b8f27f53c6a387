//! The scene description, as plain data.
//!
//! Geometry, textures and the environment are held in `Arc`s, so a scene is cheap to clone. Animation, hiding
//! an object and measuring an optimization each edit a clone, and a renderer rebuilds only the data whose
//! `Arc` changed.

mod animation;
mod bounds;
mod camera;
mod environment;
mod fog;
pub(crate) mod grid;
mod light;
mod material;
mod material_extensions;
mod min_filter;
mod proxy_lighting;
mod sector_lighting;
mod shadow_catcher;
pub mod shape;
mod sky;
mod solid_texture;
mod texture;
mod tracking;
mod validation;
mod variant;

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};

pub(crate) use animation::{
    AnimatedProperties, Bone, Channel, Clip, DeformableMesh, Deformation, Displacements, Driver, Influence,
    Interpolation, Joint, JointAttachment, ModelInstance, Rig, SceneScript, Skin, VertexAttribute,
};
pub use animation::{Animation, MaterialAnimation};
pub use bounds::Bounds;
pub use camera::{Camera, ClipPlanes, Lens, Projection, RayGenerator};
pub use environment::{Environment, EnvironmentMap};
pub use fog::Fog;
pub use light::{Emitter, Falloff, Lamp, LightRole, SpotCone};
pub use material::{
    AlphaMode, Classic, FilterMode, Material, MetallicRoughness, Surface, TextureBinding, WrapMode,
};
pub use material_extensions::{Anisotropy, Clearcoat, DiffuseTransmission, Iridescence, Sheen, Specular};
pub use min_filter::MinFilter;
pub use sector_lighting::SectorLighting;
pub(crate) use sector_lighting::{SectorAmbient, SectorLights};
pub use shadow_catcher::ShadowCatcher;
pub(crate) use shape::MaterialKind;
pub use shape::{
    Cone, Cuboid, GridShape, Lathe, Mesh, Plane, Shape, Solid, Sphere, SweptSpheres, Topology, Torus,
};
pub(crate) use sky::{Clouds, Sky};
pub use solid_texture::{Bumps, Pattern, PatternKind, SolidTexture};
pub(crate) use texture::srgb_from_linear;
pub use texture::{Texture, linear_from_srgb};
pub(crate) use tracking::{CameraTracking, VisibilityFilter};
pub use validation::SceneError;
pub use variant::MaterialVariant;

/// The largest allowed [`Scene::max_depth`].
pub const MAX_DEPTH: u32 = 64;

/// The input of the ray tracer. [`Scene::validate`] checks one that was built or edited in code.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The title that the file specifies.
    pub title: Option<String>,
    /// The image width and height that the file specifies, in pixels.
    pub size: Option<[u32; 2]>,
    /// The maximum ray depth, from 1 to [`MAX_DEPTH`]. A primary ray has depth 1; deeper rays return black.
    /// With `None` the throughput cutoff ends the recursion, and a ray that it does not end takes the background.
    pub max_depth: Option<u32>,
    /// The block size of the viewer's low-resolution first pass in pixels, if the file specifies one.
    pub first_pass_block_size: Option<u32>,
    /// Whether the file selects the path integrator, which the view options can override.
    pub prefers_path_tracing: bool,
    /// The default camera.
    pub camera: Camera,
    /// The depth of field that the file specifies, which the view options can override.
    pub lens: Option<Lens>,
    /// The cameras that the file defines, with their names.
    pub cameras: Vec<(String, Camera)>,
    /// The unit direction of the environment's zenith.
    pub up: Vec3,
    /// The file's coordinates of the scene's (0, 0, 0). It is nonzero for a model that is too far from its
    /// file's origin for `f32`, such as a georeferenced one.
    pub origin: DVec3,
    /// How radiance is converted to pixel values.
    pub tone_mapping: ToneMapping,
    /// The radiance of a ray that misses, unless there is an `environment`.
    pub background: Vec3,
    /// The background and source of image-based lighting.
    pub environment: Option<Arc<Environment>>,
    /// The angle by which `environment` is turned about `up`, in degrees, counterclockwise as seen from above.
    pub environment_rotation: f32,
    /// The factor for the radiance of `environment`.
    pub environment_intensity: f32,
    /// Constant ambient light, added to that of `environment`.
    pub ambient: Vec3,
    /// The range of ambient occlusion, which applies with linear tone mapping and more than one sample per
    /// pixel. 0 disables it.
    pub occlusion_distance: f32,
    /// The medium between the surfaces. A scene with a `grid` has that one's fog instead.
    pub fog: Option<Fog>,
    /// An invisible ground that shows the shadows and the reflection of the scene.
    pub shadow_catcher: Option<ShadowCatcher>,
    /// The point, spot and directional lights.
    pub lamps: Vec<Lamp>,
    /// The geometries that `instances` refers to.
    pub geometries: Vec<Arc<Geometry>>,
    /// The instances to render.
    pub instances: Vec<Instance>,
    /// A maze, which is rendered instead of `instances`. It is object 0, and its sky is the background.
    pub grid: Option<Arc<GridShape>>,
    /// For a Doom map, the light of each object and the sky.
    pub sector_lighting: Option<Arc<SectorLighting>>,
    /// The objects that parts and instances refer to.
    pub objects: Vec<Object>,
    /// The file's node hierarchy in depth-first order, or empty if it has none. Renderers do not read it.
    pub nodes: Arc<[Node]>,
    /// The materials that parts refer to.
    pub materials: Vec<Material>,
    /// The alternatives to `materials` that [`Scene::apply_variant`] takes.
    pub variants: Arc<Vec<MaterialVariant>>,
    /// The motion that [`Scene::at`] evaluates.
    pub animation: Arc<Animation>,
    /// For a model, the scene as loaded, before the automatic camera and lighting were added.
    pub source_model: Option<Arc<Scene>>,
    /// For a model whose lighting depends on the camera, the `--light-scale` that reproduces it from any view.
    pub light_scale: Option<f32>,
    /// For a model that is set up for path tracing, the `--path-exposure` that reproduces it from any view.
    pub path_exposure: Option<f32>,
}

/// How radiance is converted to pixel values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToneMapping {
    /// Values are clamped to 0..=1 and written with no transfer function.
    Clamp,
    /// Linear radiance is multiplied by `exposure`, tone mapped and encoded as sRGB.
    Linear {
        /// A linear factor, not a number of stops.
        exposure: f32,
    },
    /// Like `Linear`, but only highlights are compressed. The toe of that curve removes the 4% that a dielectric
    /// reflects, which would turn dark matte textures black.
    LinearWithoutToe {
        /// A linear factor, not a number of stops.
        exposure: f32,
    },
}

impl ToneMapping {
    /// The factor applied to radiance; 1 for [`ToneMapping::Clamp`].
    pub fn exposure(self) -> f32 {
        match self {
            Self::Clamp => 1.0,
            Self::Linear { exposure } | Self::LinearWithoutToe { exposure } => exposure,
        }
    }

    pub(crate) fn has_toe(self) -> bool {
        matches!(self, Self::Linear { .. })
    }
}

/// Shapes that share one bottom-level BVH and are instanced together.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    /// The shapes, in a common object space.
    pub parts: Vec<Part>,
}

/// A shape with its material and the object that it belongs to.
#[derive(Clone, Debug)]
pub struct Part {
    /// The surface, in the geometry's object space.
    pub shape: Shape,
    /// Index into [`Scene::materials`].
    pub material: usize,
    /// Index into [`Scene::objects`].
    pub object: usize,
}

/// A transformed reference to a geometry. A geometry with no instance is not rendered.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// Index into [`Scene::geometries`].
    pub geometry: usize,
    /// The transform from the geometry's object space to world space.
    pub world_from_object: Affine3A,
    /// Index into [`Scene::objects`]. If set, it overrides [`Part::object`] for every part.
    pub object: Option<usize>,
}

/// A named group of parts or instances: the unit of visibility and of cost attribution.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The name shown in cost reports and in the viewer.
    pub name: String,
    /// The line number of its definition in a text file.
    pub line: Option<usize>,
    /// The name of the model file that it instantiates, if the object has no explicit name.
    pub model_name: Option<String>,
}

/// A node of a file's hierarchy that has geometry in its subtree. Its transform is part of each instance's.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// The name shown in the viewer.
    pub name: String,
    /// Index into [`Scene::nodes`], less than this node's.
    pub parent: Option<usize>,
    /// Indices into [`Scene::instances`].
    pub instances: Vec<usize>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            title: None,
            size: None,
            max_depth: None,
            first_pass_block_size: None,
            prefers_path_tracing: false,
            camera: Camera::default(),
            lens: None,
            cameras: Vec::new(),
            up: Vec3::Z,
            origin: DVec3::ZERO,
            tone_mapping: ToneMapping::Clamp,
            background: Vec3::ZERO,
            environment: None,
            environment_rotation: 0.0,
            environment_intensity: 1.0,
            ambient: Vec3::ZERO,
            occlusion_distance: 0.0,
            fog: None,
            shadow_catcher: None,
            lamps: Vec::new(),
            geometries: Vec::new(),
            instances: Vec::new(),
            grid: None,
            sector_lighting: None,
            objects: Vec::new(),
            nodes: Arc::default(),
            materials: Vec::new(),
            variants: Arc::default(),
            animation: Arc::default(),
            source_model: None,
            light_scale: None,
            path_exposure: None,
        }
    }
}

impl Scene {
    /// Appends `material` and returns its index, for [`Part::material`].
    pub fn add_material(&mut self, material: Material) -> usize {
        self.materials.push(material);
        self.materials.len() - 1
    }

    /// Appends an [`Object`] and returns its index, for [`Part::object`].
    pub fn add_object(&mut self, name: impl Into<String>, line: Option<usize>) -> usize {
        self.objects.push(Object { name: name.into(), line, model_name: None });
        self.objects.len() - 1
    }

    /// Appends `parts` as one geometry, with one instance that has the identity transform.
    pub fn place(&mut self, parts: Vec<Part>) {
        let geometry = self.geometries.len();
        self.geometries.push(Arc::new(Geometry { parts }));
        self.instances.push(Instance { geometry, world_from_object: Affine3A::IDENTITY, object: None });
    }

    /// The number of parts in `geometries`, however often they are instanced.
    pub(crate) fn part_count(&self) -> usize {
        self.geometries.iter().map(|geometry| geometry.parts.len()).sum()
    }

    /// The number of triangles, summed over all instances.
    pub fn triangle_count(&self) -> u64 {
        let triangle_counts: Vec<u64> =
            self.geometries.iter().map(|geometry| geometry.triangle_count()).collect();
        self.instances.iter().map(|instance| triangle_counts[instance.geometry]).sum()
    }

    /// The number of points or of line segments, summed over all instances.
    pub fn count_elements(&self, topology: Topology) -> u64 {
        let count_in_geometry = |geometry: &Arc<Geometry>| -> u64 {
            let shapes = geometry.iter_swept_spheres().filter(|shape| shape.topology() == topology);
            shapes.map(|shape| shape.element_count() as u64).sum()
        };
        let counts: Vec<u64> = self.geometries.iter().map(count_in_geometry).collect();
        self.instances.iter().map(|instance| counts[instance.geometry]).sum()
    }

    /// The number of triangles, points and line segments, summed over all instances.
    pub(crate) fn element_count(&self) -> u64 {
        self.triangle_count() + self.count_elements(Topology::Points) + self.count_elements(Topology::Lines)
    }

    /// The world-space bounding box, without infinite planes. It is conservative for rotated instances.
    pub fn bounds(&self) -> Bounds {
        let geometry_bounds: Vec<Bounds> = self.geometries.iter().map(|geometry| geometry.bounds()).collect();
        self.instances
            .iter()
            .map(|instance| geometry_bounds[instance.geometry].transformed(instance.world_from_object))
            .chain(self.grid.as_deref().map(GridShape::bounds))
            .collect()
    }

    /// The bounding box of the transformed vertices. Above 30 million primitives it falls back to
    /// [`Scene::bounds`].
    pub fn compute_tight_bounds(&self) -> Bounds {
        const MAX_PRIMITIVE_COUNT: u64 = 30_000_000;
        let part_counts =
            self.instances.iter().map(|instance| self.geometries[instance.geometry].parts.len() as u64);
        if self.triangle_count() + part_counts.sum::<u64>() > MAX_PRIMITIVE_COUNT {
            return self.bounds();
        }
        let compute_part_bounds = |part: &Part, world_from_object: Affine3A| match part.shape.as_mesh() {
            Some(mesh) => mesh
                .referenced_positions()
                .map(|point| world_from_object.transform_point3a(point.into()))
                .collect(),
            None if part.shape.is_unbounded() => Bounds::EMPTY,
            None => part.shape.bounds().transformed(world_from_object),
        };
        let compute_instance_bounds = |instance: &Instance| -> Bounds {
            let parts = self.geometries[instance.geometry].parts.iter();
            parts.map(|part| compute_part_bounds(part, instance.world_from_object)).collect()
        };
        self.instances.iter().map(compute_instance_bounds).collect()
    }
}

/// Converts a scene's `point` to its file's coordinates, given [`Scene::origin`].
pub(crate) fn to_file_coordinates(point: Vec3, origin: DVec3) -> DVec3 {
    // Convert through text, so that the `f32` 0.1 prints as 0.1 and not as 0.10000000149.
    origin + DVec3::from(point.to_array().map(|value| value.to_string().parse().unwrap_or(f64::NAN)))
}

impl Instance {
    /// False if the transform is not invertible, as when an animation hides a node.
    pub(crate) fn is_drawn(&self) -> bool {
        self.world_from_object.is_finite()
            && self.world_from_object.as_daffine3().inverse().as_affine3a().is_finite()
    }
}

impl Geometry {
    /// The parts that consist of points or lines.
    pub(crate) fn iter_swept_spheres(&self) -> impl Iterator<Item = &SweptSpheres> {
        self.parts.iter().filter_map(|part| part.shape.as_swept_spheres())
    }

    /// The number of triangles in all mesh parts.
    pub fn triangle_count(&self) -> u64 {
        let meshes = self.parts.iter().filter_map(|part| part.shape.as_mesh());
        meshes.map(|mesh| mesh.triangles.len() as u64).sum()
    }

    /// The bounding box in object space, without infinite planes.
    pub fn bounds(&self) -> Bounds {
        self.parts
            .iter()
            .map(|part| &part.shape)
            .filter(|shape| !shape.is_unbounded())
            .map(Shape::bounds)
            .collect()
    }

    /// The bounding box of the parts that [`Geometry::bounds`] omits.
    pub(crate) fn compute_plane_bounds(&self) -> Bounds {
        self.parts
            .iter()
            .map(|part| &part.shape)
            .filter(|shape| shape.is_unbounded())
            .map(Shape::bounds)
            .collect()
    }
}
