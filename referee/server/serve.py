"""`elevators serve`: the league, the queue of checks, and the site on them."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NoReturn

from referee.model.settings import Tournament
from referee.server.check_queue import CheckQueue, checks_at_once
from referee.server.final import following_the_final
from referee.server.job_queue import JobQueue
from referee.server.league import League
from referee.server.offered_languages import OfferedLanguages
from referee.server.organiser import OrganiserService
from referee.server.practice import PracticeService
from referee.server.right_of_way import RightOfWay
from referee.server.service import SubmissionService
from referee.server.web.app import build_app
from referee.server.web.listening import Listen, Site
from referee.store.writer import write_results
from referee.tournament.doctor import require_a_fit_engine
from referee.tournament.results_folders import remember_results
from referee.util.cores import cores
from referee.util.errors import BadInput
from referee.util.news import say
from referee.workers.start import Machines


def serve_contest(tournament: Tournament, out: Path, listen: Listen, machines: Machines) -> NoReturn:
    if tournament.sandbox == "process":
        raise BadInput(
            f"{tournament.file} says `sandbox: process`, but submitted bots play only in containers. Take that out."
        )
    with ExitStack() as stack:
        site = stack.enter_context(closing(Site(listen)))
        # An unfit engine shows now, and not at the first upload.
        require_a_fit_engine(tournament)
        results = stack.enter_context(write_results(out))
        final = stack.enter_context(following_the_final(tournament))
        remember_results(tournament.file.parent, out)
        right_of_way = RightOfWay(cores())
        league = League(tournament, results, final, machines, right_of_way)
        jobs = JobQueue(checks_at_once(tournament.submissions, cores()), right_of_way)
        queue = CheckQueue(tournament, jobs)
        stack.enter_context(queue.running())
        service = SubmissionService(tournament, out, queue, final, league.held)
        organiser, contest = OrganiserService(service, league.state), service.contest()
        practice = PracticeService(service, jobs, league.listed)
        stack.enter_context(practice.running())
        offered = OfferedLanguages(tournament.languages)
        stack.enter_context(site.serving(build_app(service, organiser, league.live, final, offered, practice)))
        say(f"The site is at {site.url}. For its page /organiser, get a token: elevators tokens issue --organiser")
        ports = " and ".join(map(str, site.addresses))
        say(f"Listening on {ports}{' with TLS' if listen.certificate else ''}. Results are in {out}.")
        if contest.deadline:
            say(f"Entries {'closed' if contest.closed else 'close'} at {contest.deadline.isoformat(' ')}.")
        offered.prepare_in_background()
        league.keep_up()
    raise AssertionError("the league never returns")
