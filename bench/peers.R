# The R peers, each given all rows, a hand-written predict function and the case's loss.

peers <- list(
  hstats = function(case, count) {
    hstats::perm_importance(
      case$model,
      case$X,
      case$y,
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
      variable_groups = case$groups
    )
  },
  vip = function(case, count) {
    vip::vi_permute(
      case$model,
      colnames(case$X),
      train = case$X,
      target = case$y,
      nsim = count,
      metric = function(truth, estimate) case$loss(truth, estimate),
      smaller_is_better = TRUE,
      pred_wrapper = function(object, newdata) case$predict(object, newdata)
    )
  },
  iml = function(case, count) {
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
      features = case$groups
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

# Seconds for 50 permutations. All peers are screened with 5, and those that could be the
# fastest are then timed in full; the others' times are extrapolated.
time_peers <- function(case) {
  timed <- function(name, count, ...) seconds(function() peers[[name]](case, count), ...)
  estimates <- vapply(able_peers(case), function(name) 10 * timed(name, 5, 0.1), numeric(1))
  best <- min(estimates)
  is_full <- estimates <=
    best *
      (if (best < 1) {
        8
      } else if (best < 10) {
        1.5
      } else {
        1
      }) &
    best < 150
  estimates[is_full] <- vapply(names(which(is_full)), timed, numeric(1), 50)
  cells <- setNames(paste0(ifelse(is_full, "", "~"), milliseconds(estimates)), names(estimates))
  fastest <- which.min(estimates)
  list(
    best = estimates[[fastest]],
    name = names(fastest),
    run = function() peers[[names(fastest)]](case, 50),
    label = paste(names(fastest), cells[fastest]),
    cells = setNames(
      replace(cells[names(peers)], !names(peers) %in% names(cells), ""),
      names(peers)
    )
  )
}

# What predicting every permuted row costs, on input that is ready-made.
predict_only <- function(case) {
  stacked <- case$X[rep(seq_len(nrow(case$X)), 50), , drop = FALSE]
  rownames(stacked) <- NULL
  ncol(case$X) * seconds(function() case$predict(case$model, stacked))
}

# Seconds for the named Python tools on models of like size.
time_python <- function(model, ...) {
  answer <- system2(Sys.getenv("PFI_PYTHON"), c("bench/peers.py", model, ...), stdout = TRUE)
  unlist(jsonlite::fromJSON(answer[length(answer)]))
}
