//! `optimize::export_glb` and `rayscope optimize`.

mod advice;
mod command;
mod conversion;
mod corpus;
mod fixtures;
mod structure;
mod validator;
