# The built-in losses in plain R, with case weights. They share no code with the package.

# * `reads`: the model's outputs that it can score, best first.
# * `score`: `function(p, y, w)`. `finish` turns it into the loss.
# * `sign`: -1 where higher is better.
# * `whole`: whether it has no value for each row, and so no exact importance.
# * `smooth`: whether a small change of the predictions is a small change of the loss.
# * `asked`: a function that gives the loss as pfi takes it.
plain_loss <- function(
  asked,
  reads,
  score,
  sign = 1,
  finish = identity,
  ranks = FALSE,
  whole = ranks,
  smooth = !ranks,
  applies = function(y, w) TRUE
) {
  name <- asked
  asked <- if (is.function(name)) name else function() name
  as.list(environment())
}

# A function that ties predictions as docs/architecture.md says, given the untouched ones.
plain_ties <- function(baseline, output, precision) {
  spread <- diff(quantile(unique(as.vector(baseline)), c(0.1, 0.9)))
  share <- c(double = 1e-9, single = 1e-7)[[precision]]
  last_bits <- c(double = 2^-44, single = 2^-23)[[precision]]
  tie <- function(values) {
    sorted <- sort(values)
    low <- sorted[-length(sorted)]
    high <- sorted[-1]
    room <- if (output == "probability") {
      pmin(high, 1 - low)
    } else if (output == "risk" && min(baseline) > 0) {
      high
    } else {
      Inf
    }
    is_tied <- high - low <= share * spread + last_bits * abs(high) &
      high - low <= pmax(1e-3 * room, 4 * .Machine$double.eps * abs(high))
    starts <- c(TRUE, !is_tied)
    sorted[starts][cumsum(starts)][match(values, sorted)]
  }
  function(p) if (is.matrix(p)) apply(p, 2, tie) else tie(p)
}

# With two classes, a vector is about the second.
plain_shares <- function(p) if (is.matrix(p)) p else cbind(1 - p, p)

plain_own <- function(p, y) p[cbind(seq_along(y), as.integer(y))]

plain_hits <- function(p, y) {
  if (is.factor(p)) {
    return(as.character(p) == as.character(y))
  }
  p <- plain_shares(p)
  max.col(p >= apply(p, 1, max) - 1e-12, "first") == as.integer(y)
}

# The weighted share of the pairs in `counts` whose first row has the higher `p`.
plain_ordered <- function(p, w, counts) {
  pairs <- outer(w, w) * counts
  sum(pairs * (sign(outer(p, p, "-")) + 1) / 2) / sum(pairs)
}

plain_auc <- function(p, y, w) {
  y <- as.integer(y)
  curve <- function(p, own, other) plain_ordered(p, w, outer(y == own, y == other))
  if (!is.matrix(p)) {
    return(curve(p, 2, 1))
  }
  pairs <- expand.grid(a = unique(y[w > 0]), b = unique(y[w > 0]))
  pairs <- pairs[pairs$a != pairs$b, ]
  mean(as.double(Map(function(own, other) curve(p[, own], own, other), pairs$a, pairs$b)))
}

plain_hinge <- function(p, y, w) {
  margin <- if (is.matrix(p)) {
    plain_own(p, y) - apply(replace(p, col(p) == as.integer(y), -Inf), 1, max)
  } else {
    ifelse(as.integer(y) == 2, p, -p)
  }
  weighted.mean(pmax(0, 1 - margin), w)
}

plain_concordance <- function(p, y, w) {
  time <- y[, "time"]
  event <- y[, "status"] == 1
  outlived <- outer(time, time, "<") | (outer(time, time, "==") & outer(event, !event))
  strata <- attr(y, "strata") %||% rep(1, length(time))
  plain_ordered(p, w, event & outlived & outer(strata, strata, "=="))
}

# The mean, over the events, of the precision among the rows whose `p` they `compare` well with.
plain_precision <- function(p, is_event, w, compare = "<=") {
  reached <- outer(p, p, compare)
  passed <- reached %*% w
  weighted.mean(ifelse(passed > 0, reached %*% (w * is_event) / passed, 1), w * is_event)
}

# The `score` of class number `event` of two, or else its mean over the classes that occur.
plain_by_class <- function(score, event = 2) {
  function(p, y, w) {
    classes <- if (nlevels(y) == 2) event else unique(as.integer(y)[w > 0])
    mean(vapply(classes, function(class) score(p, y, w, class), 1))
  }
}

plain_class_score <- function(p, class) {
  if (is.matrix(p)) p[, class] else c(-1, 1)[class] * p
}

plain_average_precision <- function(p, y, w, class, compare = "<=") {
  plain_precision(plain_class_score(p, class), as.integer(y) == class, w, compare)
}

plain_pr_auc <- function(...) {
  (plain_average_precision(...) + plain_average_precision(..., compare = "<")) / 2
}

plain_f1 <- function(p, y, w, class) {
  is_predicted <- plain_hits(p, replace(y, TRUE, levels(y)[class]))
  is_event <- as.integer(y) == class
  2 * sum(w[is_predicted & is_event]) / (sum(w[is_predicted]) + sum(w[is_event]))
}

plain_losses <- local({
  by_row <- function(value) function(p, y, w) weighted.mean(value(p, y), w)
  numbers <- function(asked, value, ...) plain_loss(asked, "mean", by_row(value), ...)
  shares <- function(asked, value) {
    plain_loss(asked, "probability", by_row(function(p, y) value(plain_shares(p), y)))
  }
  labels <- function(asked, score, ...) {
    plain_loss(asked, c("class", "probability"), score, smooth = FALSE, ...)
  }
  squared <- function(p, y) (y - p)^2
  pinball <- function(level) function(p, y) pmax(level * (y - p), (level - 1) * (y - p))
  # A deviance subtracts terms of the outcome's size, so with a large mean it is mostly rounding.
  is_moderate <- function(y, w) max(abs(y)) < 100
  list(
    mse = numbers("mse", squared),
    rmse = numbers("rmse", squared, finish = sqrt),
    mae = numbers("mae", function(p, y) abs(y - p)),
    r2 = plain_loss(
      "r2",
      "mean",
      function(p, y, w) 1 - sum(w * (y - p)^2) / sum(w * (y - weighted.mean(y, w))^2),
      sign = -1,
      applies = function(y, w) length(unique(y[w > 0])) > 1
    ),
    pinball = numbers("pinball", pinball(0.5)),
    upper_pinball = numbers(function() pinball_loss(0.9), pinball(0.9)),
    poisson_deviance = plain_loss(
      "poisson_deviance",
      "mean",
      function(p, y, w) {
        if (min(p) > 0) weighted.mean(poisson()$dev.resids(y, p, 1), w) else NA_real_
      },
      applies = function(y, w) min(y) >= 0 && is_moderate(y)
    ),
    gamma_deviance = plain_loss(
      "gamma_deviance",
      "mean",
      function(p, y, w) if (min(p) > 0) weighted.mean(Gamma()$dev.resids(y, p, 1), w) else NA_real_,
      applies = function(y, w) min(y) > 0 && is_moderate(y)
    ),
    tweedie_1.5 = plain_loss(
      function() tweedie_loss(1.5),
      "mean",
      function(p, y, w) {
        if (min(p) > 0) weighted.mean(4 * (sqrt(y) - sqrt(p))^2 / sqrt(p), w) else NA_real_
      },
      applies = function(y, w) min(y) >= 0 && is_moderate(y)
    ),
    log_loss = shares("log_loss", function(p, y) {
      -log(pmin(pmax(plain_own(p, y), .Machine$double.eps), 1 - .Machine$double.eps))
    }),
    brier = shares("brier", function(p, y) rowSums((p - (col(p) == as.integer(y)))^2) / 2),
    error_rate = labels("error_rate", by_row(Negate(plain_hits))),
    accuracy = labels("accuracy", by_row(plain_hits), sign = -1),
    balanced_accuracy = labels("balanced_accuracy", sign = -1, function(p, y, w) {
      mean(tapply(w * plain_hits(p, y), y, sum) / tapply(w, y, sum), na.rm = TRUE)
    }),
    auc = plain_loss("auc", "probability", plain_auc, sign = -1, ranks = TRUE),
    average_precision = plain_loss(
      function() yardstick::average_precision,
      "probability",
      plain_by_class(plain_average_precision, event = 1),
      sign = -1,
      ranks = TRUE,
      applies = function(y, w) nlevels(y) == 2 && all(table(y[w > 0]) > 0)
    ),
    pr_auc = plain_loss(
      "pr_auc",
      "probability",
      plain_by_class(plain_pr_auc),
      sign = -1,
      ranks = TRUE
    ),
    f1 = labels("f1", plain_by_class(plain_f1), sign = -1, whole = TRUE, applies = function(y, w) {
      nlevels(y) > 2 || any(w[as.integer(y) == 2] > 0)
    }),
    hinge = plain_loss("hinge", "score", plain_hinge),
    c_index = plain_loss("c_index", "risk", plain_concordance, sign = -1, ranks = TRUE)
  )
})
