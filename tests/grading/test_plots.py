from rbig_ilp.grading.plots import plot_performance_profile, plot_solved_over_time


def test_the_plots_count_solved_files():
    times = {"fast": [1, 2, 8], "$slow^$": [3, 1, None]}
    rows = [
        {"file": file, "method": method, "seconds": seconds or 9, "status": "optimal" if seconds else "time_limit"}
        for method, method_times in times.items()
        for file, seconds in enumerate(method_times)
    ]
    solved = plot_solved_over_time(rows)
    profile = plot_performance_profile(rows)
    assert [line.get_xydata()[1:-1].tolist() for line in solved.axes[0].lines] == [
        [[1, 1], [2, 2], [8, 3]],
        [[1, 1], [3, 2]],
    ]
    assert [line.get_xdata()[1:-1].tolist() for line in profile.axes[0].lines] == [[1, 1, 2], [1, 3]]
    profile.draw_without_rendering()
