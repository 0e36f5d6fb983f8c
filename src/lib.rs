//! The test harness for compilers, interpreters, JITs and shells.

pub mod filecheck;
