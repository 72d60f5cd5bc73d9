# The R peers, each given all rows, a hand-written predict function and the case's loss.
# They score `case$features`, or else all.

peers <- list(
  hstats = function(case, count) {
    hstats::perm_importance(
      case$model,
      case$X,
      case$y,
      v = case$features,
      pred_fun = case$predict,
      m_rep = count,
      loss = case$row_loss %||% function(y, p) rep(case$loss(y, p), NROW(p)),
      n_max = Inf,
      verbose = FALSE
    )
  },
  DALEX = function(case, count) {
    explainer <- DALEX::explain(
      case$model,
      case$X,
      case$y,
      predict_function = case$predict,
      verbose = FALSE,
      precalculate = FALSE,
      model_info = list(type = "regression")
    )
    DALEX::model_parts(
      explainer,
      loss_function = case$loss,
      B = count,
      N = NULL,
      variables = case$features,
      variable_groups = case$groups
    )
  },
  vip = function(case, count) {
    vip::vi_permute(
      case$model,
      case$features %||% colnames(case$X),
      train = case$X,
      target = case$y,
      nsim = count,
      metric = function(truth, estimate) case$loss(truth, estimate),
      smaller_is_better = TRUE,
      pred_wrapper = function(object, newdata) case$predict(object, newdata)
    )
  },
  iml = function(case, count) {
    # It attaches every loaded package, and they mask what later cases call.
    attached <- search()
    on.exit(
      for (name in setdiff(search(), attached)) {
        suppressWarnings(detach(name, character.only = TRUE, force = TRUE))
      }
    )
    predictor <- iml::Predictor$new(
      case$model,
      as.data.frame(case$X),
      y = case$y,
      batch.size = 1e6,
      predict.function = function(model, newdata) predict_frame(case, newdata)
    )
    iml::FeatureImp$new(
      predictor,
      case$loss,
      "difference",
      n.repetitions = count,
      features = case$groups %||% case$features
    )
  },
  xplainfi = function(case, count) {
    lgr::get_logger("mlr3")$set_threshold("warn")
    task <- mlr3::as_task_regr(data.frame(case$X, outcome = case$y), target = "outcome")
    split <- mlr3::rsmp("custom")$instantiate(task, list(1:2), list(task$row_ids))
    xplainfi::PFI$new(
      task,
      trained_learner(case),
      mlr3::msr("regr.mse"),
      split,
      n_repeats = count,
      features = case$features,
      groups = case$groups
    )$compute()
  }
)

predict_frame <- function(case, rows) {
  case$predict(
    case$model,
    if (is.matrix(case$X)) as.matrix(rows)[, colnames(case$X)] else as.data.frame(rows)
  )
}

# xplainfi takes only mlr3 learners; this one's training does nothing.
trained_learner <- function(case) {
  methods <- list(.train = function(task) list(TRUE), .predict = function(task) {
    list(response = predict_frame(case, task$data(cols = task$feature_names)))
  })
  learner <- R6::R6Class(inherit = mlr3::LearnerRegr, private = methods)
  learner$new(
    "fitted",
    feature_types = mlr3::mlr_reflections$task_feature_types,
    properties = "missings"
  )
}

# The peers that are installed and can express `case`.
able_peers <- function(case) {
  names <- Filter(
    function(name) requireNamespace(name, quietly = TRUE),
    case$peers %||% names(peers)
  )
  setdiff(names, if (!is.null(case$groups)) c("vip", "hstats"))
}

# A peer's run with 50 permutations. If a feature takes so many `seconds` that all would be slow, it
# scores about a second's worth, and is scaled up.
peer_run <- function(name, case, seconds) {
  all <- ncol(case$X)
  count <- if (is.null(case$groups)) min(all, ceiling(1 / seconds)) else all
  if (count < all) {
    case$features <- colnames(case$X)[round(seq(1, all, length.out = count))]
  }
  # DALEX also scores the untouched data, and all features shuffled, for each permutation.
  extra <- if (name == "DALEX") 2 else 0
  structure(function() peers[[name]](case, 50), scale = (all + extra) / (count + extra))
}

# What predicting every permuted row costs, on ready-made input of the best of three sizes.
predict_only <- function(case) {
  pairs <- 50 * nrow(case$X) * if (is.null(case$groups)) ncol(case$X) else length(case$groups)
  runs <- lapply(unique(pmin(c(2000, 10000, 50000), pairs)), function(size) {
    rows <- case$X[rep_len(seq_len(nrow(case$X)), size), , drop = FALSE]
    rownames(rows) <- NULL
    structure(function() case$predict(case$model, rows), scale = pairs / size)
  })
  times <- race(runs, 1)
  list(run = runs[[which.min(times)]], seconds = min(times))
}

# Seconds for `own`, for predict-only and for the fastest peer, which one turn of each picks.
# PFI_PEERS=false leaves the peers out.
compare <- function(case, own = run_pfi(case)) {
  alone <- predict_only(case)
  runs <- list(pfi = own, alone = alone$run)
  names <- if (Sys.getenv("PFI_PEERS") != "false") able_peers(case)
  all <- sapply(names, peer_run, case, alone$seconds / ncol(case$X), simplify = FALSE)
  if (length(all) > 0) {
    names <- names[which.min(race(all, 1))]
    runs$peer <- all[[names]]
  }
  times <- race(runs)
  is_scaled <- isTRUE(attr(runs$peer, "scale") > 1)
  list(
    seconds = times,
    peer = runs$peer,
    cells = c(
      pfi = milliseconds(times[["pfi"]]),
      "Against predict-only" = times(times[["alone"]] / times[["pfi"]]),
      if (length(all) > 0) {
        c(
          "Fastest R peer" = paste0(
            names,
            if (is_scaled) " ~" else " ",
            milliseconds(times[["peer"]])
          ),
          "Against it" = times(times[["peer"]] / times[["pfi"]])
        )
      }
    )
  )
}

# Seconds for the named Python tools on models of like size.
time_python <- function(model, ...) {
  answer <- system2(Sys.getenv("PFI_PYTHON"), c("bench/peers.py", model, ...), stdout = TRUE)
  unlist(jsonlite::fromJSON(answer[length(answer)]))
}
