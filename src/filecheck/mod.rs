//! A matcher for FileCheck directives.
