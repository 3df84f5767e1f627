//! The closing chapter: the report's words, and what it takes to repeat the study.

use coppice_analysis::configuration::lightgbm_name;
use coppice_analysis::{Analysis, Input, Part};
use coppice_study::file::Levels;
use maud::{Markup, html};

use crate::sheet::Sheet;
use crate::{tables, text};

pub fn render(input: &Input, analysis: &Analysis, sheet: &mut Sheet) -> Markup {
    let settings = &analysis.settings;
    let mut axes = analysis.parts.iter().flat_map(|part| &part.datasets).flat_map(|results| &results.axes);
    let share = |share: f64| format!("{}%", text::number(100.0 * share));
    html! {
        dl.terms {
            dt { "Best" }
            dd {
                "A dataset's best configuration is the one with its best test score, the defaults included. Any other \
                 use of the word says what it is the best of."
            }
            dt { "Configurations" }
            dd {
                "Each is complete, and in the learner's own names. It gets its printed score on the rows that "
                code { "--prepared" } " writes. The CSV files call " code { "num_iterations" } " by the study file's name, "
                code { "num_estimators" } "."
                @if let Some(rule) = analysis.parts.iter().find_map(Part::linked_settings) { " " (rule) }
            }
            dt { "Node" }
            dd { "A set of parameters that are varied together, while the others keep their defaults." }
            dt { "Scenario" }
            dd { "One node's effect on one metric, over one group of datasets." }
            dt { "Level" }
            dd {
                "One configuration of a scenario's parameters. Datasets share a level when each parameter has the same "
                @match settings.levels {
                    Levels::Position => "position in their sorted values.",
                    Levels::Value => "value.",
                }
            }
            @if axes.any(|axis| !axis.rules.is_empty()) {
                dt { "psi, step" }
                dd {
                    "The thesis's values depend on a dataset's rows. Its learning rates are multiples of psi, which is \
                     rows / 100,000 kept between 0.01 and 0.1. Its tree counts are 20 even steps up to between 400 \
                     and 1,700."
                }
            }
            dt { "Baseline" }
            dd { "The level nearest to the learner's defaults, with 5 for a depth that has no limit by default." }
            dt { "Gain" }
            dd {
                "How much better a test score is than that of the defaults, or in a scenario of the baseline. Positive \
                 is better for every metric. For one in the target's units, such as RMSE, it is a percentage."
            }
            dt { "Clipping" }
            dd {
                @if settings.clip > 0.0 {
                    "The thesis's tests see a scenario's gains clipped to their " (share(settings.clip)) " and "
                    (share(1.0 - settings.clip)) " quantiles. The permutation test and the effect sizes see them as \
                     they are."
                } @else { "None." }
            }
            dt { "Permutation test" }
            dd {
                "Each dataset ranks the levels. The test flips whole rankings at random, and asks how often they then \
                 agree as well as they do in fact. Holm's correction is over a group's scenarios of one metric and one \
                 number of parameters."
            }
            @if !settings.exclude.is_empty() { dt { "Left out" } dd { (settings.exclude.join(", ")) } }
            @if let Some(record) = &input.record {
                @let split = &record.study.split;
                dt { "Splits" }
                dd {
                    "Seed " (record.study.seed) ", " (text::counted(split.repeats as usize, "repeat"))
                    @if let Some(folds) = split.folds { " of " (folds) " folds" }
                    @if let Some(fraction) = split.validation_fraction {
                        ". " (share(fraction)) " of the training rows are set aside to stop early on"
                    }
                    ". The settings and the hash of each split are in study.json."
                }
                dt { "Fixed settings" }
                dd {
                    @for (name, value) in record.study.fixed.iter() { code { (lightgbm_name(name)) " = " (value.to_string()) } ", " }
                    (record.study.learner.title()) "'s defaults wherever nothing is set."
                }
                dt { "Software" }
                dd { "Coppice " (record.coppice_version) " with " (Vec::from_iter(record.toolset().tools().map(|tool| tool.title())).join(" and ")) "." }
            }
            dt { "Sources" }
            dd {
                "J. G. de Oliveira, " cite { "A Study on Gradient Boosting Classifiers" } ", IME-USP, 2019, is “the \
                 thesis”. Tunability is after Probst, Bischl and Boulesteix, 2019."
            }
        }
        @if let Some(record) = &input.record { (sheet.table(tables::collection::problems(record))) }
    }
}
