//! Boosting: one round of trees after another.

use serde::{Deserialize, Serialize};

use crate::grow::{Grower, Inputs};
use crate::instructions::{Vectors, with_vectors};
use crate::objective::Loss;
use crate::route::{Sweep, add_by_lists};
use crate::rows::RowList;
use crate::sampling::Draws;
use crate::sums::Derivatives;
use crate::tree::Unbin;
use crate::{Declined, InstructionSet, Limits, Settings, Shape, Table, model};

/// All that the next round depends on. A booster on the same table and settings goes on from it with the same bits,
/// on any instruction set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    rounds: u32,
    fruitful_rounds: u32,
    leaves: u64,
    scores: Vec<f64>,
    draws: Draws,
}

impl State {
    pub fn rounds(&self) -> u32 {
        self.rounds
    }

    /// The rounds that found a split.
    pub fn fruitful_rounds(&self) -> u32 {
        self.fruitful_rounds
    }

    /// The leaves of the model. LightGBM keeps a round without any split only if it is the first.
    pub fn leaves(&self) -> u64 {
        self.leaves
    }

    /// The raw score of every row of the table, one class after another.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub shape: Shape,
    /// No split was found and nothing is random, so no later round will find one.
    pub is_last: bool,
}

pub struct Booster<'a> {
    instructions: InstructionSet,
    table: &'a Table,
    settings: &'a Settings,
    loss: Loss<'a>,
    grower: Grower<'a>,
    state: State,
    /// For each class: see [`Inputs::sure_gain`].
    sure_gains: Vec<f64>,
    derivatives: Vec<Derivatives>,
    /// Every row, those of the bag first.
    listed_rows: RowList,
    bag_rows: usize,
    /// A copy of that list for one tree to reorder.
    ordered_rows: RowList,
    spare_rows: Vec<u32>,
}

impl<'a> Booster<'a> {
    pub fn new(instructions: InstructionSet, table: &'a Table, settings: &'a Settings) -> Self {
        let loss = Loss::new(settings.objective, &table.targets);
        let scores =
            loss.classes.iter().flat_map(|class| std::iter::repeat_n(class.first_score, table.rows())).collect();
        let mut booster = Self {
            instructions,
            table,
            settings,
            grower: with_vectors!(instructions, simd => Grower::new(simd, table, settings)),
            state: State { rounds: 0, fruitful_rounds: 0, leaves: 0, scores, draws: Draws::new(table, settings) },
            derivatives: vec![[0.0; 2]; loss.classes.len() * table.training_rows()],
            sure_gains: vec![0.0; loss.classes.len()],
            loss,
            listed_rows: RowList::default(),
            bag_rows: 0,
            ordered_rows: RowList::default(),
            spare_rows: vec![0; table.rows()],
        };
        booster.ordered_rows.reset(table.rows());
        booster.list_rows();
        booster
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Goes on from `state`. Returns false, and changes nothing, if it cannot be that of this table and these settings.
    #[must_use]
    pub fn restore(&mut self, state: State) -> bool {
        let fits = state.scores.len() == self.state.scores.len() && state.draws.fits(&self.state.draws, self.table);
        if fits {
            self.state = state;
            self.list_rows();
        }
        fits
    }

    /// Adds one tree for each class. After an error, the booster is of no further use.
    pub fn step(&mut self, limits: Limits) -> Result<Round, Declined> {
        with_vectors!(self.instructions, simd => self.step_with(simd, limits, None))
    }

    /// Like [`Self::step`], and also adds to `trees` those that LightGBM's model would get.
    pub fn step_keeping(
        &mut self,
        limits: Limits,
        unbin: Unbin,
        trees: &mut Vec<model::Tree>,
    ) -> Result<Round, Declined> {
        let (is_first, mut grown) = (self.state.rounds == 0, Vec::new());
        let round = with_vectors!(self.instructions, simd => self.step_with(simd, limits, Some((unbin, &mut grown))))?;
        for (tree, class) in grown.iter_mut().zip(&self.loss.classes).filter(|_| is_first) {
            tree.rescale(1.0, class.first_score);
            tree.shrinkage = 1.0;
        }
        if is_first || round.shape.leaves > 1 {
            trees.append(&mut grown);
        }
        Ok(round)
    }

    fn step_with<S: Vectors>(
        &mut self,
        simd: S,
        limits: Limits,
        mut kept: Option<(Unbin, &mut Vec<model::Tree>)>,
    ) -> Result<Round, Declined> {
        let (table, settings) = (self.table, self.settings);
        if let Some(bagging) = settings.bagging
            && self.state.draws.bag_is_due(bagging, self.state.fruitful_rounds)
        {
            self.state.draws.draw_bag(simd, bagging, &table.targets.labels);
            self.list_rows();
        }
        if self.bag_rows == 0 || self.loss.classes.iter().any(|class| !class.first_score.is_finite()) {
            return Err(Declined);
        }
        self.loss.differentiate(simd, &self.state.scores, &mut self.derivatives);
        let (mut shape, mut leaves) = (Shape::default(), 0);
        for class in 0..self.loss.classes.len() {
            let is_trained = self.loss.classes[class].is_trained && !table.features.is_empty();
            let tree = if is_trained {
                self.add_tree(simd, class, limits, kept.is_some())?
            } else {
                Shape { depth: 0, leaves: 1 }
            };
            if let Some((unbin, trees)) = &mut kept {
                trees.push(match tree.leaves {
                    1 => model::Tree::constant(0.0, table.training_rows() as u32),
                    _ => self.grower.tree.finished(settings, unbin),
                });
            }
            (shape, leaves) = (shape.max(tree), leaves + u64::from(tree.leaves));
        }
        if shape.leaves > 1 || self.state.rounds == 0 {
            self.state.leaves += leaves;
        }
        let is_random = settings.bagging.is_some() || settings.feature_fraction < 1.0 || settings.extra_trees;
        self.state.rounds += 1;
        self.state.fruitful_rounds += u32::from(shape.leaves > 1);
        Ok(Round { shape, is_last: shape.leaves <= 1 && !is_random })
    }

    fn add_tree<S: Vectors>(
        &mut self,
        simd: S,
        class: usize,
        limits: Limits,
        counts_rows: bool,
    ) -> Result<Shape, Declined> {
        let table = self.table;
        if let Some(chosen) = self.state.draws.features(table, self.settings) {
            self.grower.choose_features(simd, &chosen);
        }
        let (listed_bag, listed_others) = self.listed_rows.rows().split_at(self.bag_rows);
        let (mut bag, mut others) = self.ordered_rows.rows().split_at(self.bag_rows);
        bag.copy_from(&listed_bag);
        let inputs = Inputs {
            limits,
            counts_rows,
            sure_gain: &mut self.sure_gains[class],
            derivatives: &self.derivatives[class * table.training_rows()..],
            rows: bag.within(0..self.bag_rows),
            spare: &mut self.spare_rows,
            threshold_streams: &mut self.state.draws.threshold_streams,
        };
        self.grower.grow(simd, inputs)?;

        let (tree, scores) = (&self.grower.tree, &mut self.state.scores[class * table.rows()..][..table.rows()]);
        if tree.shape.leaves > 1 {
            if let Some(sweep) = Sweep::of(tree, table) {
                sweep.add_to(simd, scores);
            } else {
                others.copy_from(&listed_others);
                add_by_lists(simd, tree, table, (bag, others), &mut self.spare_rows, scores);
            }
        }
        Ok(tree.shape)
    }

    fn list_rows(&mut self) {
        self.bag_rows = with_vectors!(self.instructions, simd => {
            self.state.draws.list_rows(simd, self.table, &mut self.listed_rows, &mut self.spare_rows)
        });
    }
}
