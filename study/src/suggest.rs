//! "Did you mean" for misspelt names.

/// The candidate that is nearest to `name` in spelling, letter case aside. One that has `name` as a word goes first.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No valid name is longer, and the distance costs the product of the two lengths.
    let name: String = name.to_lowercase().chars().take(100).collect();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_a_word_of_it = f64::from(candidate.split('_').any(|word| word == name));
        is_a_word_of_it
            + strsim::normalized_damerau_levenshtein(&name, &candidate)
            + strsim::jaro_winkler(&name, &candidate)
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_leads_to_the_name_that_holds_it() {
        assert_eq!(super::nearest("rows", crate::CHARACTERISTICS), Some("num_rows"));
    }
}
