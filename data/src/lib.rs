//! Reading, cleaning, describing and splitting datasets.
