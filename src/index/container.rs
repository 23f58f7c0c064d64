//! The outer layout: a header, a table of sections, and the checksummed sections themselves.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use bytemuck::{Pod, Zeroable};
use memmap2::{Mmap, MmapMut};

pub const FORMAT_VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"\x89PROBE\r\n";
const ALIGNMENT: usize = 64;
/// Up to this size, which is hours of video, a copy costs little more than checking the sections.
const MOST_COPIED_BYTES: u64 = 16 << 20;

pub type Tag = [u8; 4];

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{path} is not a probe index, or is damaged; replace it with `probe index --force`")]
    Foreign { path: PathBuf },
    #[error(
        "{path} is in index format {version}, newer than this probe's {FORMAT_VERSION}; \
         upgrade probe, or replace the index with `probe index --force`"
    )]
    Newer { path: PathBuf, version: u32 },
    #[error("{path} is damaged ({detail}); rebuild it with `probe index --force`")]
    Damaged { path: PathBuf, detail: String },
}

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

pub fn write(out: &mut impl Write, sections: &[(Tag, &[u8])]) -> io::Result<()> {
    let header =
        Header { magic: MAGIC, version: FORMAT_VERSION, section_count: sections.len() as u32 };
    let mut head = bytemuck::bytes_of(&header).to_vec();
    let mut end = table_end(sections.len()) + size_of::<u32>();
    let mut paddings = Vec::new();
    for &(tag, bytes) in sections {
        let offset = end.next_multiple_of(ALIGNMENT);
        let checksum = crc32fast::hash(bytes);
        let entry = Entry { tag, checksum, offset: offset as u64, length: bytes.len() as u64 };
        head.extend(bytemuck::bytes_of(&entry));
        paddings.push(offset - end);
        end = offset + bytes.len();
    }
    out.write_all(&head)?;
    out.write_all(&crc32fast::hash(&head).to_le_bytes())?;
    for (&(_, bytes), padding) in sections.iter().zip(paddings) {
        out.write_all(&[0; ALIGNMENT][..padding])?;
        out.write_all(bytes)?;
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

/// Changes when a file is written to, and not when another is renamed over it.
fn revision(file: &File) -> io::Result<(u64, SystemTime)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

/// A mapped file whose table is sound. Each section is verified when it is first asked for.
pub struct Container {
    path: PathBuf,
    map: Mmap,
    /// The file and its revision, if the map is of the file itself and not of a copy.
    mapped: Option<(File, (u64, SystemTime))>,
    sections: Vec<(Entry, OnceLock<bool>)>,
}

impl Container {
    pub fn open(path: &Path) -> Result<Self, IndexError> {
        let unreadable = |cause| IndexError::Unreadable { path: path.to_owned(), cause };
        let mut container = Self::map(path).map_err(unreadable)?;
        container.sections =
            container.read_table()?.into_iter().map(|entry| (entry, OnceLock::new())).collect();
        Ok(container)
    }

    /// probe replaces an index by renaming, which leaves the old one as it is, but `cp` writes into
    /// it. A copy is proof against that.
    fn map(path: &Path) -> io::Result<Self> {
        let mut file = open_file(path)?;
        let opened @ (size, _) = revision(&file)?;
        let (map, mapped) = if size <= MOST_COPIED_BYTES {
            let mut copy = MmapMut::map_anon(size as usize)?;
            file.read_exact(&mut copy)?;
            (copy.make_read_only()?, None)
        } else {
            // SAFETY: a mapped file must not change. If this one does, `section` hands out no more.
            (unsafe { Mmap::map(&file) }?, Some((file, opened)))
        };
        Ok(Self { path: path.to_owned(), map, mapped, sections: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file_size(&self) -> usize {
        self.map.len()
    }

    /// A section's records, once its checksum holds and `is_sound` accepts them.
    pub fn section<T: Pod>(
        &self,
        tag: Tag,
        is_sound: impl FnOnce(&[T]) -> bool,
    ) -> Result<&[T], IndexError> {
        if let Some((file, opened)) = &self.mapped
            && revision(file).is_ok_and(|now| now != *opened)
        {
            let cause = io::Error::other("it was overwritten while in use; run the command again");
            return Err(IndexError::Unreadable { path: self.path.clone(), cause });
        }
        let damaged = |what| self.damaged(format!("its {} section {what}", tag.escape_ascii()));
        let found = self.sections.iter().find(|(entry, _)| entry.tag == tag);
        let (entry, verdict) = found.ok_or_else(|| damaged("is missing"))?;
        let bytes = &self.map[entry.offset as usize..][..entry.length as usize];
        let records = bytemuck::try_cast_slice(bytes).map_err(|_| damaged("has the wrong size"))?;
        match verdict.get_or_init(|| crc32fast::hash(bytes) == entry.checksum && is_sound(records))
        {
            true => Ok(records),
            false => Err(damaged("fails its check")),
        }
    }

    pub fn damaged(&self, detail: impl Into<String>) -> IndexError {
        IndexError::Damaged { path: self.path.clone(), detail: detail.into() }
    }

    fn read_table(&self) -> Result<Vec<Entry>, IndexError> {
        let path = self.path.clone();
        if !self.map.starts_with(&MAGIC) {
            return Err(IndexError::Foreign { path });
        }
        let cut_short = || self.damaged("it is cut short");
        let header: Header = bytemuck::pod_read_unaligned(
            self.map.get(..size_of::<Header>()).ok_or_else(cut_short)?,
        );
        if header.version > FORMAT_VERSION {
            return Err(IndexError::Newer { path, version: header.version });
        }
        let (head, rest) = self
            .map
            .split_at_checked(table_end(header.section_count as usize))
            .ok_or_else(cut_short)?;
        if !rest.starts_with(&crc32fast::hash(head).to_le_bytes()) {
            return Err(self.damaged("its table of sections fails its check"));
        }
        let entries: Vec<Entry> = bytemuck::pod_collect_to_vec(&head[size_of::<Header>()..]);
        let fits =
            |entry: &Entry| entry.offset.saturating_add(entry.length) <= self.map.len() as u64;
        if entries.iter().all(fits) { Ok(entries) } else { Err(cut_short()) }
    }
}
