//! The closing chapter: the report's words, and what it takes to repeat the study.

use coppice_analysis::{Analysis, Input};
use coppice_study::file::Levels;
use maud::{Markup, html};

use crate::sheet::Sheet;
use crate::{tables, text};

pub fn render(input: &Input, analysis: &Analysis, sheet: &mut Sheet) -> Markup {
    let settings = &analysis.settings;
    let mut axes = analysis.parts.iter().flat_map(|part| &part.datasets).flat_map(|own| &own.axes);
    let share = |share: f64| format!("{}%", text::number(100.0 * share));
    html! {
        dl.terms {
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
            dd { "The level nearest to LightGBM's defaults, with 5 for the depth." }
            dt { "Change, delta" }
            dd {
                "A level's test score less the baseline's, on the same dataset. For a metric in the target's units, \
                 such as RMSE, it is a percentage of the baseline."
            }
            dt { "Clipping" }
            dd {
                @if settings.clip > 0.0 {
                    "The thesis's tests see a scenario's deltas clipped to their " (share(settings.clip)) " and "
                    (share(1.0 - settings.clip)) " quantiles. The permutation test and the effect sizes see them as \
                     they are."
                } @else { "None." }
            }
            dt { "Permutation test" }
            dd {
                "Each dataset ranks the levels. The test flips whole rankings at random, and asks how often they then \
                 agree as well as they do in fact. Holm's correction is over the scenarios of a group."
            }
            @if !settings.exclude.is_empty() { dt { "Left out" } dd { (settings.exclude.join(", ")) } }
            @if let Some(record) = &input.record {
                @let split = &record.study.split;
                dt { "Splits" }
                dd {
                    "Seed " (record.study.seed) ", " (text::counted(split.repeats as usize, "repeat"))
                    ". The settings and the hash of each split are in study.json."
                }
                dt { "Fixed settings" }
                dd {
                    @for (name, value) in record.study.fixed.iter() { code { (name) " = " (value.to_string()) } ", " }
                    "LightGBM's defaults wherever nothing is set."
                }
                dt { "Software" }
                dd { "Coppice " (record.coppice_version) " and LightGBM " (record.lightgbm_version) "." }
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
