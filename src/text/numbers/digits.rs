//! Digits with separators.

/// `None` for what is not one number, such as `10:30` or `1,2,3`, and for plain digits too long to hold.
pub fn value(text: &str, has_decimal_comma: bool) -> Option<f64> {
    const EXACT_DIGITS: usize = 15;
    let marks: Vec<char> = text.chars().filter(|mark| !mark.is_ascii_digit()).collect();
    let groups: Vec<&str> = text.split(|mark: char| !mark.is_ascii_digit()).collect();
    let is_grouped = |count: usize| {
        let is_first_short = groups[0].len() <= 3 && !groups[0].starts_with('0');
        let is_even = groups[1..count].iter().all(|group| group.len() == 3);
        count == 1 || is_first_short && is_even && marks[..count - 1].iter().all(|m| *m == marks[0])
    };
    let decimal_mark = if has_decimal_comma { ',' } else { '.' };
    let has_fraction = match marks[..] {
        _ if marks.contains(&':') => return None,
        [mark @ ('.' | ',')] => mark == decimal_mark || !is_grouped(2),
        [first, .., last @ ('.' | ',')] => first != last,
        _ => false,
    };
    let whole = groups.len() - usize::from(has_fraction);
    let (integer, fraction) = (groups[..whole].concat(), groups[whole..].concat());
    // In English, "3,5" is a list.
    let is_list = marks == [','] && has_fraction && !has_decimal_comma;
    let is_number = is_grouped(whole) && !is_list && integer.len() <= EXACT_DIGITS;
    format!("{integer}.{fraction}").parse().ok().filter(|_| is_number)
}
