# How far a model's predictions may differ by rounding alone, by the precision that it works in.
# * `tie`: as a share of the predictions' spread, and `relative`, of their size.
# * `import`: what a native engine may differ from the library by, as a share of their range.
#   It follows the range and not the size, since only differences between predictions are scored.
rounding <- list(
  double = list(tie = 1e-9, relative = 2^-44, import = 2e-10),
  single = list(tie = 1e-7, relative = 2^-23, import = 2e-5)
)

# The rule by which the core ties the predictions of a ranking loss. It comes from the library's own
# `baseline`, so it is the same for every engine.
tie_rule <- function(baseline, meaning, precision) {
  distinct <- unique(as.vector(baseline))
  # An outlier must not tie all the rest.
  inner <- stats::quantile(distinct[spread(length(distinct), 1000)], c(0.1, 0.9), names = FALSE)
  list(
    tolerance = rounding[[precision]]$tie * (inner[2] - inner[1]),
    relative = rounding[[precision]]$relative,
    bounds = if (meaning %in% c("probability", "survival")) {
      c(0, 1)
    } else if (meaning == "risk" && min(distinct) > 0) {
      c(0, Inf)
    }
  )
}

# A library's `values` for the core to check an import against. `others` widen their range.
import_reference <- function(values, precision, others = values) {
  range_of <- function(column) diff(range(cbind(values)[, column], cbind(others)[, column]))
  ranges <- vapply(seq_len(NCOL(values)), range_of, numeric(1))
  list(values = values, tolerances = rounding[[precision]]$import * ranges)
}

# The next double down, which turns `x < limit` into `x <= threshold`.
just_below <- function(limits) {
  limits - (2^-53 * (1 + 2^-52) * abs(limits) + 2^-1074)
}

# The largest doubles that round to at most these `singles`, so that data need no rounding.
single_thresholds <- function(singles) {
  # Adding zero turns -0, whose bits read as NA, into 0.
  bits <- readBin(writeBin(singles + 0, raw(), 4), "integer", length(singles))
  above <- readBin(writeBin(bits + ifelse(bits < 0, -1L, 1L), raw()), "double", length(singles), 4)
  midpoints <- pmin((singles + above) / 2, 2^128 - 2^103)
  # A midpoint rounds to its even neighbour.
  ifelse(bits %% 2 == 0, midpoints, just_below(midpoints))
}
