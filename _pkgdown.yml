template:
  bootstrap: 5

reference:
  - title: Methods
    contents: [PFI, CFI, SAGE, LOCO, LOCI, MDA]
  - title: Fitting and scoring
    contents: [fit.pfi_method, importance, importance_cv, pfi_resampled]
  - title: Results
    contents:
      - pfi_result
      - plot.pfi_result
      - compare_importance
      - importance_difference
      - tidy.pfi_result
      - importance_selection
      - importance_by_permutation
      - as_sobol
  - title: Choosing what to score
    contents: [one_hot_groups, with_other_features, derived_columns]
  - title: Dependent features
    contents: [feature_dependence]
  - title: Models, losses and settings
    contents: [pfi_adapter, losses, survival_losses, pfi-package]
  - title: Adding a model
    contents:
      - new_pfi_adapter
      - adapter_inputs
      - wrap_adapter
      - process_stage
      - native_additive
      - native_kernel

articles:
  - title: Guides
    navbar: ~
    contents: [pfi, reading-results, frameworks, correlated-features, survival]
