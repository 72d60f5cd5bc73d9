# Survival forests of 100 trees, grown and scored on 1,000 x 20.

options(rf.cores = 2)
rows <- 1000
trees <- 100

censored <- function(data) {
  data.frame(data$X, time = exp(data$y / 5), status = as.double(seq_along(data$y) %% 4 > 0))
}
outcome <- function(data) survival::Surv(data$time, data$status)

# `permuting` holds the arguments with which the library computes the same as MDA().
libraries <- list(
  ranger = list(
    grow = function(data, ...) {
      formula <- survival::Surv(time, status) ~ .
      ranger::ranger(formula, data, num.trees = trees, keep.inbag = TRUE, ...)
    },
    risk = function(model, X) rowSums(predict(model, X, verbose = FALSE)$chf),
    grid = function(model) model$unique.death.times,
    permuting = list(importance = "permutation")
  ),
  randomForestSRC = list(
    grow = function(data, ...) {
      randomForestSRC::rfsrc(Surv(time, status) ~ ., data, ntree = trees, use.uno = FALSE, ...)
    },
    risk = function(model, X) as.vector(predict(model, X)$predicted),
    grid = function(model) model$time.interest,
    permuting = list(importance = "permute", block.size = 1)
  )
)

# The peers get row numbers as `y`, since they cannot all take a Surv.
survival_case <- function(library) {
  test <- friedman(rows)
  model <- library$grow(censored(friedman(rows)))
  labels <- outcome(censored(test))
  new_case(model, list(X = test$X, y = seq_len(rows)), library$risk, labels = labels)
}

concordance_case <- function(library) {
  function() {
    case <- survival_case(library)
    with_loss(case, "c_index", function(y, p) {
      survival::concordancefit(case$labels, p, std.err = FALSE)$concordance
    })
  }
}

brier_case <- function(library) {
  function() {
    case <- survival_case(library)
    time <- case$labels[, "time"]
    died <- case$labels[, "status"]
    horizons <- quantile(time, seq(0.2, 0.8, length.out = 10), names = FALSE)
    steps <- findInterval(horizons, library$grid(case$model))
    censoring <- survival::survfit(survival::Surv(time, 1 - died) ~ 1)
    uncensored <- stepfun(censoring$time, c(1, censoring$surv))
    alive <- outer(time, horizons, ">")
    weights <- ifelse(alive, rep(1 / uncensored(horizons), each = rows), died / uncensored(time))
    utils::modifyList(
      case,
      list(
        predict = function(model, X) predict(model, X, verbose = FALSE)$survival[, steps],
        row_loss = function(y, p) weights[y, ] * (alive[y, ] - p)^2,
        arguments = list(loss = survival_brier_score(horizons)),
        peers = "hstats"
      )
    )
  }
}

cases <- c(
  setNames(lapply(libraries, concordance_case), paste0(names(libraries), ", C-index")),
  setNames(lapply(libraries, brier_case), paste0(names(libraries), ", Brier score at ten times")),
  "randomForestSRC, regression" = function() {
    model <- randomForestSRC::rfsrc(y ~ ., joined(friedman(rows)), ntree = trees)
    new_case(model, friedman(rows), libraries$randomForestSRC$risk)
  }
)

report("Survival forests, in ms", cases, function(make) compare(make())$cells)

report("`MDA()` of survival forests, in ms", libraries, function(library) {
  data <- censored(friedman(rows))
  forest <- library$grow(data)
  measured <- race(list(
    function() importance(MDA(forest), data, outcome(data)),
    function() do.call(library$grow, c(list(quote(data)), library$permuting)),
    function() library$grow(data)
  ))
  added <- measured[2] - measured[3]
  c(
    pfi = milliseconds(measured[1]),
    "Added to the library's fit" = milliseconds(added),
    "Its time / pfi's" = times(added / measured[1])
  )
})
