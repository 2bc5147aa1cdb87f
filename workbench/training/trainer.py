"""The stages of training, in the order in which `pipeline.train` runs them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.core.files import write_lines
from engine.core.parallel import Jobs, get_core_count
from engine.core.progress import Progress
from engine.corpus import Corpus
from engine.corpus.columns import Columns
from engine.corpus.detection import TEXT
from engine.extract import PhraseSettings, Settings
from engine.extract.methods import check_supports_reordering, extract_model
from engine.forest.em import Running
from engine.grammar import Grammar, write_grammar, write_weights
from engine.grammar.weights import Weights
from engine.learn import learn_pcfg
from engine.lm import write_arpa
from engine.lm.kneser_ney import Estimate
from engine.text import TextOptions
from engine.text.characters import CHARACTER_DISTORTION_LIMIT, list_token_words
from workbench.project import (
    FILE_NAME,
    CorpusFiles,
    DataSettings,
    Decoding,
    ModelFiles,
    Project,
    Training,
    write_project,
)
from workbench.reporting import diagnostics
from workbench.training.characters import (
    WORD_LIST_FILE,
    CharacterModel,
    align_characters,
    with_character_limits,
)
from workbench.training.default_weights import get_default_weights
from workbench.training.development import SPLIT_FILES, DevelopmentTable, read_development_table
from workbench.training.direction import read_in_direction, with_column_language
from workbench.training.holdout import DEV_FILES, TEST_FILES, HeldOut, choose_held_out
from workbench.training.language_models import (
    estimate_extra_lms,
    estimate_without_lines,
    list_estimated_names,
    list_extra_lms,
)
from workbench.training.output_files import (
    GRAMMAR_FILE,
    LM_FILE,
    PARSER_FILE,
    WEIGHTS_FILE,
    check_output_directory,
    check_replaceable,
    open_project_transaction,
)
from workbench.training.punctuation import remove_punctuation_deletions
from workbench.training.retraining import (
    LINKS_FILE,
    REORDERING_FILE,
    has_other_selection,
    lacks_reordering,
    merge_projects,
)
from workbench.training.selection import (
    align_selected_pairs,
    check_pairs_remain,
    clear_pairs,
    describe_left_out,
    find_rejected_pairs,
    with_default_limits,
)
from workbench.training.text_preparation import PreparedCorpus, prepare_corpus


@dataclass
class Trainer:
    """Each stage sets the attributes that are declared above it. Only `write_project` writes."""

    corpus_files: CorpusFiles
    directory: Path
    data: DataSettings
    dev_paths: list[Path]
    overwrite: bool
    jobs: Jobs
    progress: Progress
    notes: list[str] = field(default_factory=list)

    writes_links: bool = field(init=False)
    protected_paths: list[Path] = field(init=False)

    def check_directory(self, other_protected_paths: Iterable[Path]) -> None:
        files, data = self.corpus_files, self.data
        self.writes_links = files.links is None or has_other_selection(files, data)
        inputs = [*Project(corpus=files).get_paths(), *self.dev_paths, *data.lm_texts, *data.lms]
        if self.writes_links and files.links:  # Those alignments are only added to.
            inputs.remove(files.links)
        self.protected_paths = [*inputs, *other_protected_paths]
        check_output_directory(
            self.directory, self.writes_links, data, self.overwrite, self.protected_paths
        )

    raw_corpus: Corpus = field(init=False)
    prepared: PreparedCorpus = field(init=False)
    dev_table: DevelopmentTable | None = field(init=False, default=None)

    def read_corpus(
        self, source_text: TextOptions | None, target_text: TextOptions | None, dev_columns: Columns
    ) -> None:
        """Read and tokenize the corpus, and read a development set that is one table."""
        self.raw_corpus, self.corpus_files = read_in_direction(
            self.corpus_files, source_text, target_text, self.progress
        )
        source_text, target_text = map(
            with_column_language, (source_text, target_text), self.raw_corpus.columns, strict=True
        )
        self.prepared = prepared = prepare_corpus(
            self.raw_corpus, self.corpus_files, source_text, target_text, self.progress
        )
        self.notes += self.raw_corpus.notes
        outputs = [*prepared.list_outputs(self.directory)]
        if len(set(self.dev_paths)) == 1:
            languages = Columns(
                prepared.source.processing.language, prepared.target.processing.language
            )
            fallbacks = self.raw_corpus.columns, languages
            self.dev_table = read_development_table(self.dev_paths[0], dev_columns, fallbacks)
            self.dev_paths = [self.directory / name for name in SPLIT_FILES]
            self.notes.append(self.dev_table.note)
            outputs += self.dev_paths
        self.notes += prepared.list_notes()
        if prepared.has_characters:
            self.data = with_character_limits(self.data)
            outputs.append(self.directory / WORD_LIST_FILE)
        existing_names = [path.name for path in outputs if path.exists()]
        check_replaceable(self.directory, existing_names, self.overwrite, self.protected_paths)

    rejected: dict[int, str] = field(init=False)
    held_out: HeldOut = field(init=False)
    full_corpus: Corpus = field(init=False)
    corpus: Corpus = field(init=False)
    """`full_corpus` with empty pairs in place of the rejected and the held-out ones."""
    _left_out_note_index: int = field(init=False)

    def select_pairs(self) -> None:
        corpus, files, holdout = self.prepared.corpus, self.corpus_files, self.data.holdout
        self.data = with_default_limits(self.data, corpus, is_aligned=files.links is not None)
        self.rejected = find_rejected_pairs(corpus, self.data)
        raw_corpus = self.prepared.restore_text(self.raw_corpus) if holdout else self.raw_corpus
        self.held_out = choose_held_out(raw_corpus, holdout, self.rejected, files.source)
        self._left_out_note_index = len(self.notes)
        self.notes += [self.held_out.describe()] if holdout else []
        self._set_corpus(corpus)

    @property
    def excluded_indices(self) -> set[int]:
        return {*self.held_out.indices, *self.rejected}

    def _set_corpus(self, corpus: Corpus) -> None:
        self.full_corpus, self.corpus = corpus, clear_pairs(corpus, self.excluded_indices)

    order: int = field(init=False)
    lm: Estimate = field(init=False)
    extra_lms: list[Estimate] = field(init=False)
    extra_words: set[str] = field(init=False, default_factory=set)

    def estimate_language_models(self, order: int) -> None:
        def collect_words(lines: Iterable[Sequence[str]]) -> None:
            self.extra_words.update(list_token_words(lines) if self.prepared.has_characters else ())

        self.order, targets = order, self.full_corpus.target_sentences
        self.lm = estimate_without_lines(
            targets, self.held_out.indices, self.corpus_files.target, order, self.progress
        )
        self.notes += diagnostics.check_estimate(self.lm)
        self.extra_lms = estimate_extra_lms(
            self.data,
            order,
            targets,
            self.prepared.target.tokenize_lines,
            self.held_out.list_reference_keys(),
            self.progress,
            self.notes,
            collect_words,
        )

    settings: Settings = field(init=False)
    learns_reordering: bool = field(init=False)

    def choose_settings(
        self, settings: Settings | Callable[[Corpus], Settings], reordering: bool | None
    ) -> None:
        check_pairs_remain(self.full_corpus, self.rejected, self.corpus_files.source)
        self.settings = settings if isinstance(settings, Settings) else settings(self.corpus)
        if reordering is None:
            is_phrasal = self.settings.method == PhraseSettings.method
            reordering = is_phrasal and not lacks_reordering(self.directory / FILE_NAME)
        elif reordering:
            check_supports_reordering(self.settings.method)
        self.learns_reordering = reordering

    def align_pairs(self) -> None:
        if not self.writes_links:
            return
        corpus, excluded = self.full_corpus, self.excluded_indices
        if self.prepared.has_characters:
            self._set_corpus(align_characters(corpus, excluded, self.progress))
        else:
            running = Running(get_core_count(self.jobs), self.progress)
            self._set_corpus(align_selected_pairs(corpus, excluded, running, self.notes))
        self.corpus_files = replace(self.corpus_files, links=self.directory / LINKS_FILE)
        tokens = "characters" if self.prepared.has_characters else "words"
        self.notes.append(f"aligned the {tokens}, and wrote the alignments to {LINKS_FILE}")

    grammar: Grammar = field(init=False)
    reordering_table: Grammar | None = field(init=False)
    parser: Grammar | None = field(init=False, default=None)

    def extract_rules(self) -> None:
        corpus, settings, index = self.corpus, self.settings, self._left_out_note_index
        self.notes[index:index] = describe_left_out(
            corpus, settings.uses_trees, self.rejected, self.held_out.indices
        )
        self.grammar, self.reordering_table = extract_model(
            corpus, settings, self.learns_reordering, self.jobs, self.progress, self.notes.append
        )
        if self.prepared.has_characters:
            self.grammar = remove_punctuation_deletions(self.grammar, corpus)
        if settings.uses_trees:
            self.progress("Learning a parser", 0, 0)
            self.parser = learn_pcfg(pair.tree for pair in corpus)

    character_model: CharacterModel | None = field(init=False, default=None)
    tuned_weights: Weights | None = field(init=False, default=None)

    def tune_character_model(self) -> None:
        """Tune a model of characters, unless the caller has a development set to tune it on."""
        self.character_model = model = CharacterModel(
            self.settings, self.order, self.extra_lms, self.data.lms, self.extra_words
        )
        if not (self.dev_paths or self.data.holdout):
            self.tuned_weights = model.tune_on_held_out_pairs(
                self.corpus, self.jobs, self.progress, self.notes
            )

    def write_project(self, template: Project) -> None:
        """Write the project and all its files together, or nothing."""
        directory, project = self.directory, self._build_project(template)
        is_tuned = bool(self.dev_paths or self.data.holdout or self.tuned_weights)
        self.progress("Writing the project", 0, 0)
        with open_project_transaction(directory):
            merged = merge_projects(project, directory / FILE_NAME, self.grammar, is_tuned)
            self._write_models()
            self._write_data()
            if not merged.keeps_weights:
                extra_lm_count = len(project.model.extra_lms)
                weights = get_default_weights(self.grammar, merged.has_reordering, extra_lm_count)
                if model := self.character_model:
                    weights |= self.tuned_weights or model.get_initial_weights(self.grammar)
                write_weights(weights, directory / WEIGHTS_FILE)
            write_project(merged.project, directory)
        self.notes += merged.notes

    def _build_project(self, template: Project) -> Project:
        directory, prepared = self.directory, self.prepared
        files = prepared.relocate_files(self.corpus_files, directory)
        paths = {files.source, files.target, None if self.writes_links else files.links}
        paths -= {*prepared.list_outputs(directory)}
        word_list = directory / WORD_LIST_FILE if self.character_model else None
        return replace(
            template,
            corpus=files if all(Path(path).is_file() for path in paths if path) else None,
            decode=self._build_decoding(template.decode),
            training=self._build_training_record(),
            model=ModelFiles(
                directory / GRAMMAR_FILE,
                directory / LM_FILE,
                directory / WEIGHTS_FILE,
                parser=directory / PARSER_FILE if self.parser else None,
                reordering=directory / REORDERING_FILE if self.reordering_table else None,
                extra_lms=list_extra_lms(self.data, directory),
                source_text=prepared.source.get_processing(directory),
                target_text=replace(prepared.target.get_processing(directory), word_list=word_list),
            ),
        )

    def _build_decoding(self, decode: Decoding) -> Decoding:
        if self.character_model and decode.distortion_limit is None:
            decode = replace(decode, distortion_limit=CHARACTER_DISTORTION_LIMIT)
        if not self.data.holdout:
            return decode
        test_set = Decoding(
            self.directory / TEST_FILES[0],
            self.directory / TEST_FILES[1],
            input_format=self.corpus_files.source_format,
            reference_format=self.corpus_files.target_format and TEXT,
        )
        return decode.with_files_of(test_set)

    def _build_training_record(self) -> Training:
        """Return the record of the arguments, without pipes, which cannot be read again."""
        data = replace(self.data, lm_texts=tuple(filter(Path.is_file, self.data.lm_texts)))
        record = Training(
            self.settings, self.order, reordering=self.learns_reordering, **vars(data)
        )
        paths = [self.directory / name for name in DEV_FILES] if data.holdout else self.dev_paths
        if paths and (data.holdout or self.dev_table or all(map(Path.is_file, paths))):
            return replace(record, dev_source=paths[0], dev_references=tuple(paths[1:]))
        return record

    def _write_models(self) -> None:
        directory = self.directory
        write_grammar(self.grammar, directory / GRAMMAR_FILE, "compiled")
        for grammar, name in (self.parser, PARSER_FILE), (self.reordering_table, REORDERING_FILE):
            if grammar:
                write_grammar(grammar, directory / name, "compiled")
        lm_names = LM_FILE, *list_estimated_names(self.data)
        for model, name in zip((self.lm, *self.extra_lms), lm_names, strict=True):
            write_arpa(model, directory / name)
        if self.character_model:
            write_lines(directory / WORD_LIST_FILE, self.character_model.list_words(self.corpus))

    def _write_data(self) -> None:
        for side in self.prepared.source, self.prepared.target:
            side.write_files(self.directory)
        if self.data.holdout:
            self.held_out.write(self.directory)
        if self.dev_table:
            self.dev_table.write(self.directory)
        if self.writes_links:
            reverse_links = self.corpus_files.reverse_links
            self.full_corpus.write_links(self.directory / LINKS_FILE, reverse_links=reverse_links)
