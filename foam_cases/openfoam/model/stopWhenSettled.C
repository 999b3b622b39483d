// Ends a steady run of a periodic duct once its fields have settled, or once they clearly never will.
//
// Small residuals prove little on a wide duct, where the fields creep. So this compares the fields across
// windows that grow with the run, fits an exponential decay to their speed, and integrates it to find how far
// they still have to move. The last line that it prints starts "Verdict: converged", "diverged" or "stalled".
//
//     stop
//     {
//         type      stopWhenSettled;
//         axial     1e-4;    // tolerance on the rms of Ux
//         inPlane   5e-6;    // tolerance on the rms of (Uy, Uz)
//         friction  2e-4;    // relative tolerance on the wall friction, which the pressure gradient balances
//         maxSpeed  10;      // diverged beyond this velocity
//         patience  500;     // stalled if the fields have not slowed by half in this many iterations
//     }

#include "addToRunTimeSelectionTable.H"
#include "fvMeshFunctionObject.H"
#include "wallFriction.H"

namespace Foam
{

class stopWhenSettled : public functionObjects::fvMeshFunctionObject
{
    struct State
    {
        label iteration;
        vectorField U;
        scalar friction;
    };

    static constexpr label minWindow = 5;
    static constexpr label windowsPerRun = 16;

    const vector tolerances_;
    const scalar maxSpeed_;
    const label patience_;

    label iteration_ = 0;
    State windowStart_, previous_;
    scalar lastMiddle_ = 0;
    vector lastSpeed_ = Zero;
    bool lastSettled_ = false, finishing_ = false;
    scalar recordSpeed_ = GREAT;
    label recordIteration_ = 0;

    const volVectorField& U() const
    {
        return lookupObject<volVectorField>("U");
    }

    State state() const
    {
        return {iteration_, U().primitiveField(), wallFriction(U()).x()};
    }

    // The change in the axial flow, the in-plane flow and the friction, each in units of its tolerance.
    vector distance(const State& a, const State& b) const
    {
        const scalarField& V = mesh_.V();
        const vectorField change(a.U - b.U);
        const vector meanSquare = gSum(V*cmptMultiply(change, change))/gSum(V);
        const scalar friction = mag(a.friction - b.friction)/(mag(a.friction) + ROOTVSMALL);
        const scalar axial = sqrt(meanSquare.x()), inPlane = sqrt(meanSquare.y() + meanSquare.z());
        return cmptDivide(vector(axial, inPlane, friction), tolerances_);
    }

    void judge(const State& now)
    {
        const scalar window = now.iteration - windowStart_.iteration, middle = now.iteration - window/2;
        const vector speed = distance(now, windowStart_)/window;

        // An oscillation can cancel over a window, but not over one iteration as well.
        const scalar step = cmptMax(distance(now, previous_));

        // A speed that does not decay is taken to last for four times the run so far.
        scalar remaining = step;
        for (direction i = 0; i < vector::nComponents; ++i)
        {
            const scalar decay = Foam::log((lastSpeed_[i] + SMALL)/(speed[i] + SMALL))/(middle - lastMiddle_);
            remaining = max(remaining, speed[i]/max(decay, 0.25/now.iteration));
        }
        Info<< "Still to move: " << remaining << " times the tolerance" << nl;

        if (max(cmptMax(speed), step) < recordSpeed_/2)
        {
            recordSpeed_ = max(cmptMax(speed), step);
            recordIteration_ = now.iteration;
        }

        // Twice running, since a slow spiral pauses as it turns.
        const bool settled = remaining < 1;
        finishing_ = settled && lastSettled_;

        // This runs one more iteration, in which meanVelocityForce knows to write its pressure gradient too.
        if (finishing_) time_.stopAt(Time::saWriteNow);
        else if (now.iteration - recordIteration_ > patience_) stop("stalled", "the fields are not slowing");

        windowStart_ = now;
        lastMiddle_ = middle;
        lastSpeed_ = speed;
        lastSettled_ = settled;
    }

    void stop(const word& verdict, const char* reason) const
    {
        Info<< "Verdict: " << verdict << " after " << iteration_ << " iterations: " << reason << endl;
        const_cast<Time&>(time_).setEndTime(time_.value());
    }

public:

    TypeName("stopWhenSettled");

    stopWhenSettled(const word& name, const Time& time, const dictionary& dict)
    :
        fvMeshFunctionObject(name, time, dict),
        tolerances_(dict.get<scalar>("axial"), dict.get<scalar>("inPlane"), dict.get<scalar>("friction")),
        maxSpeed_(dict.get<scalar>("maxSpeed")),
        patience_(dict.get<label>("patience")),
        windowStart_(state())
    {}

    bool execute() override
    {
        ++iteration_;
        const auto sane = [this](const vector& u) { return mag(u) < maxSpeed_; };  // false for NaN
        const vectorField& cells = U();
        const label start = windowStart_.iteration, end = start + max(minWindow, start/windowsPerRun);
        const bool bounded = returnReduceAnd(std::all_of(cells.begin(), cells.end(), sane));

        if (!bounded) stop("diverged", "the velocity blew up");
        else if (finishing_) stop("converged", "the fields have settled");
        else if (iteration_ == end - 1) previous_ = state();
        else if (iteration_ == end) judge(state());
        return true;
    }

    bool write() override
    {
        return true;
    }
};

defineTypeNameAndDebug(stopWhenSettled, 0);
addToRunTimeSelectionTable(functionObject, stopWhenSettled, dictionary);

} // namespace Foam
