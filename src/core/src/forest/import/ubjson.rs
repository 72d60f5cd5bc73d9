//! Reads the part of Universal Binary JSON that xgboost writes, in which every length has 64 bits.
//!
//! Text and typed arrays stay where they are, so an array that nobody asks for is never touched.

/// Bounds the recursion. xgboost's models are less than half as deep.
const MOST_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    /// Null, true or false.
    Constant,
    Number(Number),
    Text(&'a [u8]),
    /// A typed array: the marker of its type, and its big-endian numbers.
    Packed(u8, &'a [u8]),
    Array(Vec<Value<'a>>),
    Object(Vec<(&'a [u8], Value<'a>)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Real(f64),
}

impl<'a> Value<'a> {
    /// `None` unless `bytes` hold exactly one value.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        reader.value(0).filter(|_| reader.0.is_empty())
    }

    pub fn field(&self, key: &str) -> Option<&Self> {
        let Self::Object(fields) = self else { return None };
        fields.iter().find(|field| field.0 == key.as_bytes()).map(|field| &field.1)
    }

    pub fn text(&self) -> Option<&'a str> {
        let Self::Text(bytes) = self else { return None };
        std::str::from_utf8(bytes).ok()
    }

    /// The values of an array that has no type.
    pub fn items(&self) -> Option<&[Self]> {
        let Self::Array(items) = self else { return None };
        Some(items)
    }

    /// The length of either kind of array.
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Packed(marker, bytes) => Some(bytes.len() / width(*marker)?),
            _ => Some(self.items()?.len()),
        }
    }

    /// An element of either kind of array, if it is an integer that fits.
    #[inline(always)]
    pub fn integer_at<T: TryFrom<i64>>(&self, position: usize) -> Option<T> {
        let Number::Integer(integer) = self.number_at(position)? else { return None };
        integer.try_into().ok()
    }

    #[inline(always)]
    pub fn real_at(&self, position: usize) -> Option<f64> {
        let Number::Real(real) = self.number_at(position)? else { return None };
        Some(real)
    }

    #[inline(always)]
    fn number_at(&self, position: usize) -> Option<Number> {
        if let Self::Packed(marker, bytes) = self {
            return decode(*marker, bytes, position);
        }
        let Self::Number(number) = self.items()?.get(position)? else { return None };
        Some(*number)
    }
}

/// The bytes in a number of this type.
fn width(marker: u8) -> Option<usize> {
    match marker {
        b'i' | b'U' => Some(1),
        b'I' => Some(2),
        b'l' | b'd' => Some(4),
        b'L' | b'D' => Some(8),
        _ => None,
    }
}

#[inline(always)]
fn decode(marker: u8, bytes: &[u8], position: usize) -> Option<Number> {
    Some(match marker {
        b'i' => Number::Integer(i8::from_be_bytes(chunk(bytes, position)?).into()),
        b'U' => Number::Integer(u8::from_be_bytes(chunk(bytes, position)?).into()),
        b'I' => Number::Integer(i16::from_be_bytes(chunk(bytes, position)?).into()),
        b'l' => Number::Integer(i32::from_be_bytes(chunk(bytes, position)?).into()),
        b'L' => Number::Integer(i64::from_be_bytes(chunk(bytes, position)?)),
        b'd' => Number::Real(f32::from_be_bytes(chunk(bytes, position)?).into()),
        b'D' => Number::Real(f64::from_be_bytes(chunk(bytes, position)?)),
        _ => return None,
    })
}

#[inline(always)]
fn chunk<const WIDTH: usize>(bytes: &[u8], position: usize) -> Option<[u8; WIDTH]> {
    bytes.get(position.checked_mul(WIDTH)?..)?.first_chunk().copied()
}

/// The bytes that are still unread.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        match self.marker()? {
            b'Z' | b'T' | b'F' => Some(Value::Constant),
            b'S' => self.text().map(Value::Text),
            b'[' if depth < MOST_DEPTH => self.array(depth + 1),
            b'{' if depth < MOST_DEPTH => self.object(depth + 1),
            marker => decode(marker, self.take(width(marker)?)?, 0).map(Value::Number),
        }
    }

    fn array(&mut self, depth: usize) -> Option<Value<'a>> {
        if self.skips(b'$') {
            let marker = self.marker()?;
            let size = self.count()?.checked_mul(width(marker)?)?;
            return Some(Value::Packed(marker, self.take(size)?));
        }
        // Grown as values arrive, so that a false count reserves nothing.
        (0..self.count()?).map(|_| self.value(depth)).collect::<Option<_>>().map(Value::Array)
    }

    fn object(&mut self, depth: usize) -> Option<Value<'a>> {
        let mut fields = Vec::new();
        while !self.skips(b'}') {
            fields.push((self.text()?, self.value(depth)?));
        }
        Some(Value::Object(fields))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    fn count(&mut self) -> Option<usize> {
        self.skips(b'#').then(|| self.length())?
    }

    fn length(&mut self) -> Option<usize> {
        let bytes = self.take(9)?.strip_prefix(b"L")?;
        i64::from_be_bytes(chunk(bytes, 0)?).try_into().ok()
    }

    /// Moves past `marker` if it comes next.
    fn skips(&mut self, marker: u8) -> bool {
        self.0.first() == Some(&marker) && self.marker().is_some()
    }

    fn marker(&mut self) -> Option<u8> {
        self.take(1)?.first().copied()
    }

    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(size)?;
        self.0 = rest;
        Some(taken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sized(start: &str, length: i64, rest: &[u8]) -> Vec<u8> {
        [start.as_bytes(), b"L", &length.to_be_bytes(), rest].concat()
    }

    #[test]
    fn both_kinds_of_array_give_numbers_of_every_type() {
        let cases: [(char, &[u8], Number); 7] = [
            ('i', &[0xfe], Number::Integer(-2)),
            ('U', &[0xfe], Number::Integer(254)),
            ('I', &[0xfe, 0], Number::Integer(-512)),
            ('l', &[0xff, 0xff, 0, 0], Number::Integer(-65536)),
            ('L', &[0, 0, 0, 1, 0, 0, 0, 2], Number::Integer((1 << 32) + 2)),
            ('d', &[0xbf, 0xc0, 0, 0], Number::Real(-1.5)),
            ('D', &[0x40, 0x04, 0, 0, 0, 0, 0, 0], Number::Real(2.5)),
        ];
        for (marker, bytes, number) in cases {
            let packed =
                sized(&format!("[${marker}#"), 2, &[&vec![0; bytes.len()], bytes].concat());
            let plain = sized("[#", 2, &[b"Z", &[marker as u8], bytes].concat());
            for array in [Value::read(&packed).unwrap(), Value::read(&plain).unwrap()] {
                assert_eq!((array.count(), array.number_at(1)), (Some(2), Some(number)));
                assert_eq!((array.number_at(2), array.number_at(1 << 63)), (None, None));
            }
        }
    }

    #[test]
    fn a_number_is_not_bent_into_another_type() {
        let bytes = sized("[#", 2, b"i\xffd\0\0\0\0");
        let array = Value::read(&bytes).unwrap();
        assert_eq!((array.integer_at(0), array.real_at(1)), (Some(-1), Some(0.0)));
        assert_eq!(array.integer_at::<usize>(0), None);
        assert_eq!((array.integer_at::<i32>(1), array.real_at(0)), (None, None));
    }

    #[test]
    fn false_lengths_are_refused() {
        for start in ["S", "{", "[#", "[$l#", "[$Z#"] {
            // Four times the last of these wraps around to four.
            for length in [-1, 0, 5, i64::MAX, i64::MIN, (1 << 62) + 1] {
                assert_eq!(Value::read(&sized(start, length, b"ZZZZ")), None, "{start} {length}");
            }
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        for (open, close) in [(sized("[#", 1, b""), ""), (sized("{", 1, b"a"), "}")] {
            let is_read = |depth| {
                let bytes = [open.repeat(depth), b"Z".into(), close.repeat(depth).into()].concat();
                Value::read(&bytes).is_some()
            };
            assert!(is_read(MOST_DEPTH) && !is_read(MOST_DEPTH + 1) && !is_read(100_000));
        }
    }
}
