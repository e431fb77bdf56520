//! The tests that span crates. Those that need more than a C compiler are ignored unless asked for,
//! as `.ci/run` does.

mod arrays;
mod builds;
mod calls;
mod campaigns;
mod common;
mod correct;
mod correct_stages;
mod diff;
mod diff_buffers;
mod diff_closures;
mod diff_langref;
mod emitted;
mod engines;
mod exact;
mod files;
mod fuzzing;
mod graph;
mod layering;
mod legalize;
mod llvm_meaning;
mod llvm_reader;
mod machines;
mod math;
mod memory;
mod one_answer;
mod optimizer;
mod powers;
mod readers;
mod sweep_modes;
mod sweep_subjects;
mod sweeps;
mod targets;
mod true_values;
mod vectors;
