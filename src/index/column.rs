//! One field of all a track's rows.

use anyhow::{Context, Result};
use bytemuck::Pod;
use half::f16;
use serde::{Deserialize, Serialize};

use super::section::{Section, cast};

/// In a column of whole numbers, for a row that has none. A float's is NaN, and a text's is empty.
pub const NO_NUMBER: u32 = u32::MAX;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    F64,
    F32,
    F16,
    U32,
    /// Where each row's text ends, as a `u32`, and then all of it as UTF-8.
    Text,
    /// From a later release. It is kept, and not read.
    #[serde(untagged)]
    Unknown(String),
}

pub trait Element: Pod + Send {
    const KIND: Kind;
}

impl Element for f64 {
    const KIND: Kind = Kind::F64;
}

impl Element for f32 {
    const KIND: Kind = Kind::F32;
}

impl Element for f16 {
    const KIND: Kind = Kind::F16;
}

impl Element for u32 {
    const KIND: Kind = Kind::U32;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ColumnHeader {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    /// The numbers in each row.
    pub width: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "SavedColumn", try_from = "SavedColumn")]
pub struct Column {
    pub header: ColumnHeader,
    pub section: Section,
}

/// A column in a checkpoint: its header as JSON, and its bytes.
#[derive(Serialize, Deserialize)]
struct SavedColumn(String, Vec<u8>);

impl From<Column> for SavedColumn {
    fn from(Column { header, section }: Column) -> Self {
        Self(serde_json::json!(header).to_string(), section.unchecked().to_vec())
    }
}

impl TryFrom<SavedColumn> for Column {
    type Error = serde_json::Error;

    fn try_from(SavedColumn(header, bytes): SavedColumn) -> serde_json::Result<Self> {
        Ok(Self { header: serde_json::from_str(&header)?, section: Section::joined(&[&bytes]) })
    }
}

/// What one row has in one column.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Field<'a> {
    Number(f64),
    Whole(u32),
    Numbers(Vec<f64>),
    Text(&'a str),
}

impl Column {
    pub fn new(name: &str, kind: Kind, width: usize, section: Section) -> Self {
        Self { header: ColumnHeader { name: name.to_owned(), kind, width: width as u32 }, section }
    }

    pub fn of_texts<'a>(name: &str, texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let (mut ends, mut joined) = (Vec::<u32>::new(), String::new());
        for text in texts {
            joined.push_str(text);
            ends.push(joined.len().try_into().ok().context("a track's text is past 4 GiB")?);
        }
        let section = Section::joined(&[bytemuck::cast_slice(&ends), joined.as_bytes()]);
        Ok(Self::new(name, Kind::Text, 1, section))
    }

    /// The size of a row, unless that varies.
    pub fn row_bytes(&self) -> Option<usize> {
        let element = match self.header.kind {
            Kind::F64 => 8,
            Kind::F32 | Kind::U32 => 4,
            Kind::F16 => 2,
            Kind::Text | Kind::Unknown(_) => return None,
        };
        Some(element * self.header.width as usize)
    }

    /// `None` if it is damaged or of another kind, here and below.
    pub fn numbers<T: Element>(&self, rows: usize) -> Option<&[T]> {
        let count = rows.checked_mul(self.header.width as usize)?;
        let numbers = (self.header.kind == T::KIND).then(|| self.section.records())??;
        (numbers.len() == count).then_some(numbers)
    }

    pub fn text(&self, rows: usize, row: usize) -> Option<&str> {
        let bytes: &[u8] = (self.header.kind == Kind::Text).then(|| self.section.records())??;
        let (ends, text) = bytes.split_at_checked(rows.checked_mul(size_of::<u32>())?)?;
        let ends: &[u32] = cast(ends)?;
        let end = *ends.get(row)? as usize;
        let start = row.checked_sub(1).map_or(0, |before| ends[before] as usize);
        str::from_utf8(text.get(start..end)?).ok()
    }

    pub fn is_sound(&self, rows: usize) -> bool {
        self.section.records::<u8>().is_some()
            && match self.header.kind {
                Kind::F64 => self.numbers::<f64>(rows).is_some(),
                Kind::F32 => self.numbers::<f32>(rows).is_some(),
                Kind::F16 => self.numbers::<f16>(rows).is_some(),
                Kind::U32 => self.numbers::<u32>(rows).is_some(),
                Kind::Text => (0..rows).all(|row| self.text(rows, row).is_some()),
                Kind::Unknown(_) => true,
            }
    }

    /// `None` if the row has nothing here.
    pub fn field(&self, rows: usize, row: usize) -> Option<Field<'_>> {
        let numbers = match self.header.kind {
            Kind::F64 => self.widened::<f64>(rows, row)?,
            Kind::F32 => self.widened::<f32>(rows, row)?,
            Kind::F16 => self.widened::<f16>(rows, row)?,
            Kind::U32 => self.widened::<u32>(rows, row)?,
            Kind::Text => return self.text(rows, row).filter(|t| !t.is_empty()).map(Field::Text),
            Kind::Unknown(_) => return None,
        };
        match numbers[..] {
            _ if !numbers.iter().all(|number| number.is_finite()) => None,
            [_] if self.header.name == "vector" => Some(Field::Numbers(numbers)),
            [whole] if self.header.kind == Kind::U32 => {
                (whole as u32 != NO_NUMBER).then_some(Field::Whole(whole as u32))
            }
            [number] => Some(Field::Number(number)),
            _ => Some(Field::Numbers(numbers)),
        }
    }

    fn widened<T: Element + Into<f64>>(&self, rows: usize, row: usize) -> Option<Vec<f64>> {
        let width = self.header.width as usize;
        let own = self.numbers::<T>(rows)?.get(row * width..)?.get(..width)?;
        Some(own.iter().map(|&number| number.into()).collect())
    }
}
