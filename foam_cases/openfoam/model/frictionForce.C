// meanVelocityForce for a straight duct, with the same entries and the same steady state.
//
// The stock controller estimates the flow's response from the momentum matrix's diagonal, and overshoots
// without bound once U is relaxed by more than 0.98. This one needs no estimate: it scales the axial velocity
// to the bulk value, and sets the pressure gradient that balances the wall friction.

#include "addToRunTimeSelectionTable.H"
#include "meanVelocityForce.H"
#include "wallFriction.H"

namespace Foam
{

class frictionForce : public fv::meanVelocityForce
{
public:

    TypeName("frictionForce");

    using fv::meanVelocityForce::meanVelocityForce;

    void correct(volVectorField& U) override
    {
        const scalar shortfall = mag(Ubar_)/magUbarAve(U) - 1;
        for (vector& u : U.primitiveFieldRef()) u += shortfall*(u & flowDir_)*flowDir_;
        U.correctBoundaryConditions();

        gradP0_ = (wallFriction(U) & flowDir_)/V_;
        Info<< "Pressure gradient = " << gradP0_ << endl;
        writeProps(gradP0_);
    }
};

defineTypeNameAndDebug(frictionForce, 0);

namespace fv
{
    addToRunTimeSelectionTable(option, frictionForce, dictionary);
}

} // namespace Foam
