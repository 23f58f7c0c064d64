//! A chunk's changes as a table, which is how they wait for the other chunks, or for a later run.

use crate::base::Rect;
use crate::index::Table;
use crate::media::{Orientation, Thumbnail};
use crate::tracks::motion::{Cells, Change};

const LUMA_BYTES: usize = Thumbnail::WIDTH * Thumbnail::HEIGHT;
const PICTURE_BYTES: usize = LUMA_BYTES * 3 / 2;
const VIEWS_BYTES: usize = 2 * PICTURE_BYTES + size_of::<Cells>();

pub fn pack(changes: Vec<Change>, orientation: Orientation) -> Table {
    let turns = [orientation.transposed, orientation.mirrored_x, orientation.mirrored_y];
    let (mut corners, mut views) = (Vec::new(), Vec::new());
    for Change { region, before, after, flicker, .. } in &changes {
        corners.extend(region.map_or([f64::NAN; 4], |at| [at.left, at.top, at.right, at.bottom]));
        let flicker = bytemuck::cast_slice(&flicker.0);
        views.extend([&before.luma[..], &before.chroma, &after.luma, &after.chroma, flicker]);
    }
    Table::of_spans(changes.iter().map(|change| (change.start, change.end)))
        .with("share", changes.iter().map(|change| change.share).collect())
        .with("turns", turns.map(u32::from).repeat(changes.len()))
        .with("corners", corners)
        .with::<u32>("views", bytemuck::pod_collect_to_vec(&views.concat()))
}

pub fn unpack(table: &Table) -> Option<(Vec<Change>, Orientation)> {
    let turns = table.column("turns")?.numbers::<u32>(table.rows)?;
    let [transposed, mirrored_x, mirrored_y] = [0, 1, 2].map(|at| turns.get(at) == Some(&1));
    let ((starts, ends), shares) = (table.bounds()?, table.numbers::<f64>("share")?);
    let corners = table.column("corners")?.numbers::<f64>(table.rows)?.as_chunks::<4>().0;
    let views: &[u8] = bytemuck::cast_slice(table.column("views")?.numbers::<u32>(table.rows)?);
    let change = |row: usize| {
        let &[left, top, right, bottom] = corners.get(row)?;
        let views = views.get(row * VIEWS_BYTES..(row + 1) * VIEWS_BYTES)?;
        let picture = |nth: usize| {
            let (luma, chroma) = views[nth * PICTURE_BYTES..][..PICTURE_BYTES].split_at(LUMA_BYTES);
            Thumbnail { luma: luma.into(), chroma: chroma.into() }
        };
        let mut flicker = Cells::NONE;
        bytemuck::cast_slice_mut(&mut flicker.0).copy_from_slice(&views[2 * PICTURE_BYTES..]);
        Some(Change {
            start: starts[row],
            end: ends[row],
            region: left.is_finite().then_some(Rect { left, top, right, bottom }),
            share: shares[row],
            before: picture(0),
            after: picture(1),
            flicker,
        })
    };
    let changes = (0..table.rows).map(change).collect::<Option<_>>()?;
    Some((changes, Orientation { transposed, mirrored_x, mirrored_y }))
}
