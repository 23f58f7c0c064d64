//! Listing the videos of a folder, and moving among them.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use super::naming::video_of;
use crate::query::{Entry, Footage, Videos};

pub fn get_videos(call: &mut Call<'_>, _: &Args<'_>) -> Result<Value> {
    let row = |(name, entry): (&str, &Entry)| {
        json!({
            "name": name, "duration": entry.duration, "width": entry.facts.width, "height": entry.facts.height,
            "has_audio": entry.facts.has_audio, "has_subtitles": entry.has_subtitles,
        })
    };
    match call.videos {
        Videos::One(footage) => Ok(json!([row((&name_of(footage), &Entry::of(footage)?))])),
        Videos::Folder(folder) => Ok(folder.videos().map(row).collect()),
    }
}

pub fn use_video(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let read = |value| video_of(value).or(value.as_str()).or(value["name"].as_str());
    let given = || args.read("name", "a video's name, or a hit or a frame of it", read);
    let name = (!args.get("name").is_null()).then(given);
    match call.videos {
        Videos::One(footage) => {
            let own = name_of(footage);
            // Its hits and frames name no video.
            let name = name.filter(|name| name.is_ok() || !args.get("name").is_object());
            ensure!(
                name.transpose()?.is_none_or(|name| name.rsplit('/').next() == Some(&own)),
                "this run is over {own} alone; to move among videos, give their folder"
            );
            Ok(own.into())
        }
        Videos::Folder(folder) => {
            if let Some(name) = name.transpose()? {
                call.videos.set_current(Some(folder.name_of(folder.number_of(name)?).to_owned()));
            }
            Ok(call.videos.current().into())
        }
    }
}

fn name_of(footage: &Footage) -> String {
    let path = footage.video_path().unwrap_or(footage.index().path());
    path.file_name().unwrap_or_default().display().to_string()
}
