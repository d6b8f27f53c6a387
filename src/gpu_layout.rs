//! Structs and constants that the host and the kernels share. Tests compare each struct's layout with WGSL's.

/// A host struct's size, and its fields' names, offsets and sizes.
#[cfg(test)]
#[derive(Clone, Debug)]
pub(crate) struct StructLayout {
    pub name: &'static str,
    pub size: usize,
    pub fields: Vec<(&'static str, usize, usize)>,
}

/// The [`StructLayout`] of a struct with these fields.
#[cfg(test)]
macro_rules! layout_of {
    ($name:ident { $($field:ident),* }) => {{
        let zeroed: $name = bytemuck::Zeroable::zeroed();
        $crate::gpu_layout::StructLayout {
            name: stringify!($name),
            size: size_of::<$name>(),
            fields: vec![$((stringify!($field), std::mem::offset_of!($name, $field), size_of_val(&zeroed.$field))),*],
        }
    }};
}

/// Defines a `Pod` struct that has a WGSL counterpart of the same name, and in tests its `layout()`. A field
/// whose name starts with an underscore is padding, which is implicit in WGSL.
macro_rules! shared_struct {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$attribute])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        $visibility struct $name {
            $($(#[$field_attribute])* $visibility $field: $type),*
        }

        impl $name {
            #[cfg(test)]
            pub(crate) fn layout() -> $crate::gpu_layout::StructLayout {
                $crate::gpu_layout::layout_of!($name { $($field),* })
            }
        }
    };
}

/// Defines constants of one type, and a table of their names and values that `Shader::with_constants` emits
/// into WGSL.
macro_rules! shared_constants {
    ($($table:ident: $type:ty { $($(#[$attribute:meta])* $name:ident = $value:expr,)* })*) => {$(
        $($(#[$attribute])* pub(crate) const $name: $type = $value;)*
        pub(crate) const $table: &[(&str, $type)] = &[$((stringify!($name), $name)),*];
    )*};
}

#[cfg(test)]
pub(crate) use layout_of;
pub(crate) use {shared_constants, shared_struct};
