site_name: Trivet
strict: true
use_directory_urls: false  # So that the site opens from a folder, with no server.
theme:
  name: readthedocs
  highlightjs: false  # Or every page would fetch it from another site.
  navigation_depth: 2
extra_css: [site.css]
markdown_extensions:
  - admonition
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
hooks: [tools/site_hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [tools/site_docstrings.py]
            filters: ["!^_", "!^model_", "!^replace$", "!^validate_value$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - start.md
  - Guides:
      - guides/checkpoint.md
      - guides/gpu.md
      - guides/leaderboard.md
      - guides/failures.md
      - guides/robustness.md
      - guides/paper.md
      - guides/own-tasks.md
      - guides/learning.md
  - Benchmarks:
      - benchmarks/robocasa365.md
      - benchmarks/tasks.md
      - benchmarks/gallery.md
      - benchmarks/objects.md
      - benchmarks/fidelity.md
      - benchmarks/official.md
      - benchmarks/fallow.md
      - benchmarks/fallow-physics.md
      - benchmarks/physx.md
  - Reference:
      - reference/running.md
      - reference/batching.md
      - reference/clusters.md
      - reference/run-folder.md
      - reference/rendering.md
      - reference/policies.md
      - reference/conventions.md
      - reference/lerobot.md
      - reference/serving.md
      - reference/protocols.md
      - reference/doctor.md
      - reference/debugging.md
      - reference/perturbations.md
      - reference/reports.md
      - reference/statistics.md
      - reference/studies.md
      - reference/task-parts.md
      - reference/own-simulator.md
      - reference/gymnasium.md
  - Python API:
      - api/evaluating.md
      - api/signatures.md
      - api/kitchen.md
      - api/simulators.md
  - About Trivet:
      - measurements.md
      - architecture.md
      - contributing.md
      - Changelog: repository/CHANGELOG.md
not_in_nav: /repository/
