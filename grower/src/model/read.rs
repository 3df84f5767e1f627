//! Reading LightGBM's model file. Whatever passes is safe to predict with.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use super::{Feature, Fork, Leaf, Link, MissingValue, Model, Node, Test, Totals, Tree};

pub(super) const CATEGORICAL: u8 = 1;
pub(super) const MISSING_LEFT: u8 = 2;

/// With the key at which reading stopped.
#[derive(Debug)]
pub struct NotAModel(&'static str);

impl fmt::Display for NotAModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it is not a whole LightGBM model (see its `{}`)", self.0)
    }
}

impl std::error::Error for NotAModel {}

type Result<T> = std::result::Result<T, NotAModel>;

fn require(holds: bool, key: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(NotAModel(key)) }
}

/// The lines of the header or of one tree.
struct Section<'a>(HashMap<&'a str, &'a str>);

impl<'a> Section<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.lines().map(|line| line.split_once('=').unwrap_or((line, ""))).collect())
    }

    fn all<T: FromStr>(&self, key: &'static str) -> Result<Vec<T>> {
        let words = self.0.get(key).copied().unwrap_or_default().split_ascii_whitespace();
        words.map(|word| word.parse().map_err(|_| NotAModel(key))).collect()
    }

    fn list<T: FromStr>(&self, key: &'static str, length: usize) -> Result<Vec<T>> {
        self.all(key).and_then(|items| require(items.len() == length, key).map(|()| items))
    }

    fn one<T: FromStr>(&self, key: &'static str) -> Result<T> {
        Ok(self.list(key, 1)?.remove(0))
    }

    fn totals(&self, [value, weight, count]: [&'static str; 3], length: usize) -> Result<Vec<Totals>> {
        let values = self.list(value, length)?;
        // A tree of one leaf is written without its weight.
        let (hessians, rows) = (self.all(weight)?.into_iter().chain([0.0]), self.list(count, length)?);
        let each = values.into_iter().zip(hessians).zip(rows);
        let totals = Vec::from_iter(each.map(|((value, hessian), rows)| Totals { value, hessian, rows }));
        require(totals.len() == length, weight).map(|()| totals)
    }
}

impl FromStr for Model {
    type Err = NotAModel;

    fn from_str(text: &str) -> Result<Self> {
        let (body, rest) = text.split_once("\nend of trees").ok_or(NotAModel("end of trees"))?;
        let mut sections = body.split("\nTree=").map(Section::new);
        let header = sections.next().ok_or(NotAModel("tree"))?;
        let count = header.one::<u32>("max_feature_idx")? as usize + 1;
        let features = header.list("feature_names", count)?.into_iter().zip(header.list("feature_infos", count)?);
        let parameters = rest.lines().filter(|line| line.starts_with('['));
        let model = Self {
            features: features.map(|(name, values)| Feature { name, values }).collect(),
            objective: header.0.get("objective").copied().unwrap_or_default().to_owned(),
            outputs: header.one("num_tree_per_iteration")?,
            is_forest: header.0.contains_key("average_output"),
            trees: sections.map(|tree| read_tree(&tree, count)).collect::<Result<_>>()?,
            parameters: parameters.flat_map(|line| [line, "\n"]).collect(),
        };
        require(Link::of(&model.objective, model.outputs).is_some(), "objective")?;
        let trees = model.trees.len();
        require(trees > 0 && trees.is_multiple_of(model.outputs), "num_tree_per_iteration")?;
        require(header.all::<usize>("tree_sizes")?.len() == trees, "tree_sizes").map(|()| model)
    }
}

fn read_tree(section: &Section, features: usize) -> Result<Tree> {
    let leaves: usize = section.one("num_leaves")?;
    require(leaves > 0, "num_leaves")?;
    let of_leaves = section.totals(["leaf_value", "leaf_weight", "leaf_count"], leaves)?;
    let leaves = of_leaves.into_iter().zip(read_linear(section, leaves, features)?);
    let leaves = Vec::from_iter(leaves.map(|(totals, linear)| Leaf { totals, linear }));

    let count = leaves.len() - 1;
    let (of_features, gains) =
        (section.list::<usize>("split_feature", count)?, section.list::<f32>("split_gain", count)?);
    require(of_features.iter().all(|&feature| feature < features), "split_feature")?;
    let totals = section.totals(["internal_value", "internal_weight", "internal_count"], count)?;
    let each = read_tests(section, count)?.into_iter().zip(read_children(section, count)?).enumerate();
    let forks = each.map(|(index, (test, children))| Fork {
        feature: of_features[index],
        test,
        children,
        gain: gains[index],
        totals: totals[index],
    });
    Ok(Tree { forks: forks.collect(), leaves, shrinkage: section.one("shrinkage")? })
}

fn read_tests(section: &Section, forks: usize) -> Result<Vec<Test>> {
    let (boundaries, bits) = (section.all::<usize>("cat_boundaries")?, section.all::<u32>("cat_threshold")?);
    let test = |(threshold, kind): (f64, u8)| {
        if kind & CATEGORICAL != 0 {
            let &[start, end] = boundaries.get(threshold as usize..)?.first_chunk()?;
            return Some(Test::Among(bits.get(start..end)?.to_vec()));
        }
        let missing = *[MissingValue::Nothing, MissingValue::Zero, MissingValue::Nan].get(usize::from(kind >> 2))?;
        (!threshold.is_nan()).then_some(Test::AtMost { threshold, missing, missing_left: kind & MISSING_LEFT != 0 })
    };
    let each = section.list("threshold", forks)?.into_iter().zip(section.list("decision_type", forks)?);
    each.map(test).collect::<Option<_>>().ok_or(NotAModel("threshold"))
}

/// Every node but the root must have one parent, which comes before it.
fn read_children(section: &Section, forks: usize) -> Result<Vec<[Node; 2]>> {
    let (mut has_parent, mut children) = ([vec![false; forks], vec![false; forks + 1]], Vec::new());
    let pairs = section.list::<i32>("left_child", forks)?.into_iter().zip(section.list::<i32>("right_child", forks)?);
    for (parent, pair) in pairs.enumerate() {
        for child in <[i32; 2]>::from(pair) {
            let (is_leaf, index) = (child < 0, child.max(!child) as usize);
            let is_new =
                has_parent[usize::from(is_leaf)].get_mut(index).is_some_and(|has| !std::mem::replace(has, true));
            require(is_new && (is_leaf || index > parent), "left_child")?;
        }
        let node = |child: i32| if child < 0 { Node::Leaf(!child as u32) } else { Node::Fork(child as u32) };
        children.push([node(pair.0), node(pair.1)]);
    }
    Ok(children)
}

type Linear = Option<(f64, Vec<(usize, f64)>)>;

fn read_linear(section: &Section, leaves: usize, features: usize) -> Result<Vec<Linear>> {
    if section.0.get("is_linear") != Some(&"1") {
        return Ok(vec![None; leaves]);
    }
    let counts = section.list::<u32>("num_features", leaves)?;
    let total = counts.iter().map(|&count| count as usize).sum();
    let of_features = section.list::<usize>("leaf_features", total)?;
    require(of_features.iter().all(|&feature| feature < features), "leaf_features")?;
    let mut terms = of_features.into_iter().zip(section.list("leaf_coeff", total)?);
    let each = section.list("leaf_const", leaves)?.into_iter().zip(counts);
    Ok(each.map(|(constant, count)| Some((constant, terms.by_ref().take(count as usize).collect()))).collect())
}
