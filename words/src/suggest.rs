//! "Did you mean" for misspelt names.

/// The candidate that `name` is a near miss of, letter case aside: a slip of the keys, its start, or one of its words.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No valid name is longer, and the distance costs the product of the two lengths.
    let name: String = name.to_lowercase().chars().take(100).collect();
    let length = name.chars().count();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_word_of = |word: &str, whole: &str| word.len() > 2 && whole.split('_').any(|other| other == word);
        let shares_a_word = is_word_of(&name, &candidate) || is_word_of(&candidate, &name);
        let slips = strsim::damerau_levenshtein(&name, &candidate);
        let is_slip = slips <= ((length + 1) / 3).max(1) && slips < length;
        let spelling =
            strsim::normalized_damerau_levenshtein(&name, &candidate) + strsim::jaro_winkler(&name, &candidate);
        (is_slip || shares_a_word || (length > 2 && candidate.starts_with(&name)))
            .then_some(f64::from(is_word_of(&name, &candidate)) + spelling)
    };
    let scored = candidates.into_iter().filter_map(|candidate| Some((likeness(candidate)?, candidate)));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, candidate)| candidate)
}

/// "; did you mean `x`?" for a near miss, and otherwise nothing.
pub fn hint<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

/// The message for a name that is not among a few `valid` ones. `what` is the kind of name, such as "metric".
pub fn unknown(what: &str, name: &str, valid: &[&str]) -> String {
    format!("unknown {what} `{name}`{} (valid here: {})", hint(name, valid.iter().copied()), valid.join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        let nearest = |name| super::nearest(name, ["auc", "r2", "logloss", "num_rows", "max_node_size", "y"]);
        let near = ["AUC", "acu", "roc_auc", "log_loss", "rows", "max_node"].map(nearest);
        assert_eq!(near, ["auc", "auc", "auc", "logloss", "num_rows", "max_node_size"].map(Some));
        assert_eq!(["f1", "x", "recall", "mse", ""].map(nearest), [None; 5]);
    }
}
