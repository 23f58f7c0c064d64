//! `probe serve`: a folder of videos as a local web page, and the same as JSON.
//!
//! Pages are drawn here with `report`'s parts. `script/` only keeps them current, holds the picks
//! and feeds the player.

mod actions;
mod address;
mod downloads;
mod guard;
mod indexing;
mod listing;
mod media;
mod pages;
mod questions;
mod reply;
mod search;
mod server;
mod site;

pub use server::Server;
pub use site::Config;
