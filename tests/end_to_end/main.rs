//! The product as people use it. It is one test binary, because each one costs a link with tract.

mod agent;
mod api;
mod eval;
mod indexing;
mod languages;
mod library;
mod mock;
mod providers;
mod replay;
mod sandbox;
mod scratch;
mod strategies;
