//! Writing LightGBM's model file. Each number has the fewest digits that read back exactly.

use std::fmt::{self, Debug, Write};

use super::read::{CATEGORICAL, MISSING_LEFT};
use super::{Model, Node, Test, Totals, Tree};

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbered = |(number, tree): (usize, &Tree)| {
            let mut text = format!("Tree={number}\n");
            write_tree(&mut text, tree).map(|()| text + "\n\n")
        };
        let trees = self.trees.iter().enumerate().map(numbered).collect::<Result<Vec<_>, _>>()?;
        let (outputs, last_feature) = (self.outputs, self.features.len() - 1);
        writeln!(f, "tree\nversion=v4\nnum_class={outputs}\nnum_tree_per_iteration={outputs}\nlabel_index=0")?;
        writeln!(f, "max_feature_idx={last_feature}\nobjective={}", self.objective)?;
        if self.is_forest {
            writeln!(f, "average_output")?;
        }
        let names = Vec::from_iter(self.features.iter().map(|feature| &*feature.name));
        let values = Vec::from_iter(self.features.iter().map(|feature| &*feature.values));
        writeln!(f, "feature_names={}\nfeature_infos={}", names.join(" "), values.join(" "))?;
        write_list(f, "tree_sizes", trees.iter().map(String::len))?;
        write!(f, "\n{}end of trees\n\nparameters:\n{}\nend of parameters\n", trees.concat(), self.parameters)
    }
}

fn write_list<T: Debug>(out: &mut impl Write, key: &str, items: impl IntoIterator<Item = T>) -> fmt::Result {
    write!(out, "{key}=")?;
    for (index, item) in items.into_iter().enumerate() {
        write!(out, "{}{item:?}", if index > 0 { " " } else { "" })?;
    }
    writeln!(out)
}

fn write_totals<'a>(out: &mut String, kind: &str, all: impl Iterator<Item = &'a Totals> + Clone) -> fmt::Result {
    write_list(out, &format!("{kind}_value"), all.clone().map(|totals| totals.value))?;
    write_list(out, &format!("{kind}_weight"), all.clone().map(|totals| totals.hessian))?;
    write_list(out, &format!("{kind}_count"), all.map(|totals| totals.rows))
}

fn write_tree(out: &mut String, tree: &Tree) -> fmt::Result {
    let (mut thresholds, mut kinds, mut boundaries, mut all_bits) =
        (Vec::new(), Vec::new(), vec![0], Vec::<u32>::new());
    for fork in &tree.forks {
        match &fork.test {
            &Test::AtMost { threshold, missing, missing_left } => {
                thresholds.push(threshold);
                kinds.push((missing as u8) << 2 | if missing_left { MISSING_LEFT } else { 0 });
            }
            Test::Among(bits) => {
                thresholds.push((boundaries.len() - 1) as f64);
                kinds.push(CATEGORICAL);
                all_bits.extend(bits);
                boundaries.push(all_bits.len());
            }
        }
    }
    writeln!(out, "num_leaves={}\nnum_cat={}", tree.leaves.len(), boundaries.len() - 1)?;
    write_list(out, "split_feature", tree.forks.iter().map(|fork| fork.feature))?;
    write_list(out, "split_gain", tree.forks.iter().map(|fork| fork.gain))?;
    write_list(out, "threshold", thresholds)?;
    write_list(out, "decision_type", kinds)?;
    for (side, key) in ["left_child", "right_child"].into_iter().enumerate() {
        let number = |node| match node {
            Node::Fork(fork) => i64::from(fork),
            Node::Leaf(leaf) => !i64::from(leaf),
        };
        write_list(out, key, tree.forks.iter().map(|fork| number(fork.children[side])))?;
    }
    write_totals(out, "leaf", tree.leaves.iter().map(|leaf| &leaf.totals))?;
    write_totals(out, "internal", tree.forks.iter().map(|fork| &fork.totals))?;
    if boundaries.len() > 1 {
        write_list(out, "cat_boundaries", boundaries)?;
        write_list(out, "cat_threshold", all_bits)?;
    }
    let linear = Vec::from_iter(tree.leaves.iter().filter_map(|leaf| leaf.linear.as_ref()));
    writeln!(out, "is_linear={}", u8::from(!linear.is_empty()))?;
    if !linear.is_empty() {
        let terms = || linear.iter().flat_map(|(_, terms)| terms);
        write_list(out, "leaf_const", linear.iter().map(|(constant, _)| constant))?;
        write_list(out, "num_features", linear.iter().map(|(_, terms)| terms.len()))?;
        write_list(out, "leaf_features", terms().map(|(feature, _)| feature))?;
        write_list(out, "leaf_coeff", terms().map(|(_, coefficient)| coefficient))?;
    }
    writeln!(out, "shrinkage={:?}", tree.shrinkage)
}
