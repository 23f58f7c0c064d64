//! The outer layout of every format: a header, a table of sections, and the sections themselves.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;
use memmap2::{Mmap, MmapMut};

use super::error::IndexError;
use super::manifest::FORMAT_VERSION;
use super::section::Section;

const MAGIC: [u8; 8] = *b"\x89PROBE\r\n";
const ALIGNMENT: usize = 64;
/// Up to this size, which is hours of video, a copy costs little more than checking the sections.
const MOST_COPIED_BYTES: u64 = 16 << 20;

pub type Tag = [u8; 4];

pub const FRAMES: Tag = *b"FRMS";
pub const SEEK_POINTS: Tag = *b"SEEK";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    section_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    tag: Tag,
    checksum: u32,
    offset: u64,
    length: u64,
}

/// Each section keeps the checksum that it came with, so damage is never passed off as sound.
pub fn write(out: &mut impl Write, version: u32, sections: &[(Tag, Section)]) -> io::Result<()> {
    let header = Header { magic: MAGIC, version, section_count: sections.len() as u32 };
    let mut head = bytemuck::bytes_of(&header).to_vec();
    let mut end = table_end(sections.len()) + size_of::<u32>();
    let mut paddings = Vec::new();
    for (tag, section) in sections {
        let (offset, length) = (end.next_multiple_of(ALIGNMENT), section.unchecked().len());
        let checksum = section.checksum();
        let entry = Entry { tag: *tag, checksum, offset: offset as u64, length: length as u64 };
        head.extend(bytemuck::bytes_of(&entry));
        paddings.push(offset - end);
        end = offset + length;
    }
    out.write_all(&head)?;
    out.write_all(&crc32fast::hash(&head).to_le_bytes())?;
    for ((_, section), padding) in sections.iter().zip(paddings) {
        out.write_all(&[0; ALIGNMENT][..padding])?;
        out.write_all(section.unchecked())?;
    }
    Ok(())
}

fn table_end(section_count: usize) -> usize {
    size_of::<Header>() + section_count * size_of::<Entry>()
}

pub fn has_magic(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    open_file(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}

/// Opening a pipe would wait for a writer.
fn open_file(path: &Path) -> io::Result<File> {
    match path.metadata()?.is_file() {
        true => File::open(path),
        false => Err(io::Error::other("it is not a file")),
    }
}

/// A file whose table is sound. Each section is verified when it is first read.
pub struct Container {
    pub path: PathBuf,
    pub version: u32,
    pub file_size: usize,
    pub is_cut_short: bool,
    pub sections: Vec<(Tag, Section)>,
    /// The header and the table, which hold every checksum.
    head: Vec<u8>,
    /// The file and when it was last written, if it is mapped and not copied.
    mapped: Option<(File, SystemTime)>,
}

impl Container {
    pub fn open(path: &Path) -> Result<Self, IndexError> {
        Self::open_copying(path, MOST_COPIED_BYTES)
    }

    /// A file larger than `most_copied` is mapped.
    pub fn open_copying(path: &Path, most_copied: u64) -> Result<Self, IndexError> {
        let path = path.to_owned();
        let (bytes, mapped) = match Self::map(&path, most_copied) {
            Ok((map, mapped)) => (Bytes::from_owner(map), mapped),
            Err(cause) => return Err(IndexError::Unreadable { path, cause }),
        };
        let (version, head) = read_head(&bytes, &path)?;
        let entries: Vec<Entry> = bytemuck::pod_collect_to_vec(&head[size_of::<Header>()..]);
        let section = |entry: &Entry| {
            // What a file that was cut short lacks fails its check, and the rest can be saved.
            let [start, end] = [entry.offset, entry.offset.saturating_add(entry.length)]
                .map(|offset| offset.min(bytes.len() as u64) as usize);
            (entry.tag, Section::stored(bytes.slice(start..end), entry.checksum))
        };
        let (file_size, head) = (bytes.len(), head.to_vec());
        let is_cut_short = entries
            .iter()
            .any(|entry| entry.offset.saturating_add(entry.length) > file_size as u64);
        let sections = entries.iter().map(section).collect();
        Ok(Self { path, version, file_size, is_cut_short, sections, head, mapped })
    }

    /// probe replaces an index by renaming, which leaves the old one as it is, but `cp` writes into
    /// it. A copy is proof against that.
    fn map(path: &Path, most_copied: u64) -> io::Result<(Mmap, Option<(File, SystemTime)>)> {
        let mut file = open_file(path)?;
        let metadata = file.metadata()?;
        if metadata.len() > most_copied {
            // SAFETY: a mapped file must not change. If this one does, `check_unchanged` fails,
            // and the reader hands out no more of it.
            return Ok((unsafe { Mmap::map(&file) }?, Some((file, metadata.modified()?))));
        }
        let mut copy = MmapMut::map_anon(metadata.len() as usize)?;
        file.read_exact(&mut copy)?;
        Ok((copy.make_read_only()?, None))
    }

    /// Fails if another index was written into the mapped file. A new date alone is no change.
    pub fn check_unchanged(&self) -> Result<(), IndexError> {
        let Some((file, modified)) = &self.mapped else { return Ok(()) };
        let Ok(now) = file.metadata() else { return Ok(()) };
        let has_same_head = || {
            let mut head = vec![0; self.head.len()];
            file.read_exact_at(&mut head, 0).is_ok() && head == self.head
        };
        if now.len() == self.file_size as u64
            && (now.modified().ok() == Some(*modified) || has_same_head())
        {
            return Ok(());
        }
        let cause = io::Error::other("it was overwritten while in use; run the command again");
        Err(IndexError::Unreadable { path: self.path.clone(), cause })
    }

    pub fn section(&self, tag: Tag) -> Option<&Section> {
        self.sections.iter().find(|(own, _)| *own == tag).map(|(_, section)| section)
    }

    /// `None` if the section is missing or damaged.
    pub fn records<T: Pod>(&self, tag: Tag) -> Option<&[T]> {
        self.section(tag)?.records()
    }

    pub fn damaged(&self, detail: impl Into<String>) -> IndexError {
        IndexError::Damaged { path: self.path.clone(), detail: detail.into() }
    }
}

/// The format's version, and the header with the table.
fn read_head<'a>(bytes: &'a [u8], path: &Path) -> Result<(u32, &'a [u8]), IndexError> {
    if !bytes.starts_with(&MAGIC) {
        return Err(IndexError::Foreign { path: path.to_owned() });
    }
    let damaged = |detail: &str| IndexError::Damaged { path: path.into(), detail: detail.into() };
    let cut_short = || damaged("it is cut short");
    let Header { version, section_count, .. } =
        bytemuck::pod_read_unaligned(bytes.get(..size_of::<Header>()).ok_or_else(cut_short)?);
    if version > FORMAT_VERSION {
        return Err(IndexError::Newer { path: path.to_owned(), version });
    }
    let (head, rest) =
        bytes.split_at_checked(table_end(section_count as usize)).ok_or_else(cut_short)?;
    match rest.starts_with(&crc32fast::hash(head).to_le_bytes()) {
        true => Ok((version, head)),
        false => Err(damaged("its table of sections fails its check")),
    }
}
