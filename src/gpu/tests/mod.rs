mod kernel;
mod shaders;
