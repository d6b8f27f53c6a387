//! Typed views of binary data: interleaved, quantized or sparse.

use std::borrow::Cow;

use glam::Vec4;

use super::add_context;
use super::buffers::BufferData;
use super::schema::{Accessor, Sparse, SparseSection, get_checked};
use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, limits};

/// `count` elements, validated on construction to lie within `bytes`.
#[derive(Clone)]
pub(crate) struct AccessorView<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    layout: ElementLayout,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct ElementLayout {
    component_type: ComponentType,
    component_count: usize,
    normalized: bool,
}

#[derive(Clone, Copy)]
enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl ElementLayout {
    pub(crate) fn new(component_type: u32, component_count: usize, normalized: bool) -> Result<Self> {
        let component_type = match component_type {
            5120 => ComponentType::I8,
            5121 => ComponentType::U8,
            5122 => ComponentType::I16,
            5123 => ComponentType::U16,
            5125 => ComponentType::U32,
            5126 => ComponentType::F32,
            unknown => {
                let message = format!("componentType is {unknown}, expected 5120 to 5123, 5125 or 5126");
                return Err(Diagnostic::error(message));
            }
        };
        Ok(Self { component_type, component_count, normalized })
    }

    fn component_size(self) -> usize {
        [1, 1, 2, 2, 4, 4][self.component_type as usize]
    }

    fn element_size(self) -> usize {
        self.component_count * self.component_size()
    }
}

impl<'a> AccessorView<'a> {
    /// A `stride` of 0 means tightly packed elements.
    pub(crate) fn new(bytes: &'a [u8], stride: usize, layout: ElementLayout, count: usize) -> Result<Self> {
        let stride = if stride == 0 { layout.element_size() } else { stride };
        let compute_end_offset =
            |last_index: usize| last_index.saturating_mul(stride).saturating_add(layout.element_size());
        let required_bytes = count.checked_sub(1).map_or(0, compute_end_offset);
        ensure(required_bytes <= bytes.len(), || {
            format!("count {count} requires {required_bytes} bytes, but the buffer view has {}", bytes.len())
        })?;
        Ok(Self { bytes: bytes.into(), stride, layout, count })
    }

    pub(crate) fn component_count(&self) -> usize {
        self.layout.component_count
    }

    /// Components that the element lacks are 0.
    pub(crate) fn read_vec4(&self, index: usize) -> Vec4 {
        Vec4::from(self.read_floats(index))
    }

    pub(crate) fn read_floats<const N: usize>(&self, index: usize) -> [f32; N] {
        let normalize = |value: f32, max_value: f32| {
            if self.layout.normalized { (value / max_value).max(-1.0) } else { value }
        };
        let mut values = [0.0; N];
        for (component_index, value) in values.iter_mut().enumerate().take(self.layout.component_count) {
            let bits = self.read_bits(index, component_index);
            *value = match self.layout.component_type {
                ComponentType::I8 => normalize((bits as i8).into(), 127.0),
                ComponentType::U8 => normalize(bits as f32, 255.0),
                ComponentType::I16 => normalize((bits as i16).into(), 32_767.0),
                ComponentType::U16 => normalize(bits as f32, 65_535.0),
                ComponentType::U32 => bits as f32,
                ComponentType::F32 => f32::from_bits(bits),
            };
        }
        values
    }

    pub(crate) fn iter_integers(&self) -> impl Iterator<Item = u32> {
        (0..self.count).map(|index| self.read_bits(index, 0))
    }

    fn read_bits(&self, index: usize, component_index: usize) -> u32 {
        let size = self.layout.component_size();
        match self.bytes[index * self.stride + component_index * size..][..size] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            ref single_byte => single_byte[0].into(),
        }
    }

    fn element_bytes(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.layout.element_size()]
    }
}

impl BufferData<'_> {
    pub(crate) fn read_accessor(&self, index: usize) -> Result<AccessorView<'_>> {
        let accessor = get_checked(&self.root.accessors, index, "accessor")?;
        self.read_dense(accessor)
            .and_then(|dense| match &accessor.sparse {
                Some(sparse) => self.apply_sparse(&dense, sparse),
                None => Ok(dense),
            })
            .map_err(|error| add_context(format!("accessor {index}"))(error))
    }

    fn read_dense(&self, accessor: &Accessor) -> Result<AccessorView<'_>> {
        let component_count = match accessor.r#type.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            unknown => {
                let message = format!("type is \"{unknown}\", expected SCALAR, VEC2, VEC3, VEC4 or MAT4");
                return Err(Diagnostic::error(message));
            }
        };
        let layout = ElementLayout::new(accessor.component_type, component_count, accessor.normalized)?;
        let Some(view_index) = accessor.buffer_view else {
            // Without a buffer view all elements are zero, so they share one element with a stride of 0.
            limits::UNBACKED_ACCESSOR_ELEMENTS.check(accessor.count)?;
            return Ok(AccessorView {
                bytes: vec![0; layout.element_size()].into(),
                stride: 0,
                layout,
                count: accessor.count,
            });
        };
        let bytes = self.get_view_bytes(view_index)?.get(accessor.byte_offset..).unwrap_or_default();
        AccessorView::new(bytes, self.root.buffer_views[view_index].byte_stride, layout, accessor.count)
    }

    fn apply_sparse(&self, base: &AccessorView, sparse: &Sparse) -> Result<AccessorView<'static>> {
        let read_section = |section: &SparseSection, layout| {
            let bytes =
                self.get_view_bytes(section.buffer_view)?.get(section.byte_offset..).unwrap_or_default();
            AccessorView::new(bytes, 0, layout, sparse.count)
        };
        let sparse_indices =
            read_section(&sparse.indices, ElementLayout::new(sparse.indices.component_type, 1, false)?)?;
        let values = read_section(&sparse.values, base.layout)?;
        let (stride, count) = (base.layout.element_size(), base.count);
        limits::DECOMPRESSED_BYTES.check(count.saturating_mul(stride))?;
        // Checked before the dense copy, because any number of skipped clips may read an invalid accessor.
        let max_index = sparse_indices.iter_integers().max().unwrap_or(0);
        ensure(sparse.count == 0 || (max_index as usize) < count, || {
            format!("sparse index {max_index} is out of range: the accessor has {count} elements")
        })?;
        let mut bytes: Vec<u8> = (0..count).flat_map(|index| base.element_bytes(index)).copied().collect();
        for (index, target_index) in
            sparse_indices.iter_integers().map(|target_index| target_index as usize).enumerate()
        {
            bytes[target_index * stride..][..stride].copy_from_slice(values.element_bytes(index));
        }
        Ok(AccessorView { bytes: bytes.into(), stride, layout: base.layout, count })
    }
}
