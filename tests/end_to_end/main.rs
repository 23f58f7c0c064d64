//! The product as people use it. It is one test binary, because each one costs a link with tract.

mod agent;
mod api;
mod clock;
mod encoders;
mod eval;
mod faults;
mod folders;
mod indexing;
mod languages;
mod library;
mod manners;
mod mcp;
mod mock;
mod producers;
mod providers;
mod replay;
mod report;
mod resuming;
mod sandbox;
mod scratch;
mod speech;
mod strategies;
mod subtitles;
mod tracks;
mod tutorial;
mod videos;
